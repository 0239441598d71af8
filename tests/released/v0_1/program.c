#include <sparlin.h>

/* Exits with 0 if C = A * B is right, and a negative size is refused. */
int main(void) {
    const int offsets[] = {1, 3, 4}, columns[] = {1, 2, 2};
    const double values[] = {1, 2, 3}, b[] = {1, 2, 3, 4}, one = 1, zero = 0;
    const sparlinOperation_t plain = SPARLIN_OPERATION_NON_TRANSPOSE;
    double c[4];
    sparlinHandle_t handle;
    sparlinMatDescr_t descr;

    return sparlinCreate(&handle, 0) || sparlinCreateMatDescr(&descr) ||
           sparlinSetMatIndexBase(descr, SPARLIN_INDEX_BASE_ONE) ||
           sparlinDcsrmm2(handle, plain, plain, 2, 2, 2, 3, &one, descr, values, offsets, columns,
                          b, 2, &zero, c, 2) ||
           c[0] != 5 || c[1] != 6 || c[2] != 11 || c[3] != 12 ||
           sparlinDcsrmm2(handle, plain, plain, -1, 2, 2, 3, &one, descr, values, offsets, columns,
                          b, 2, &zero, c, 2) != 3 ||
           sparlinDestroyMatDescr(descr) || sparlinDestroy(handle);
}
