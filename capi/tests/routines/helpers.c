/* Handles, descriptors and the names of statuses. */
#include <string.h>

#include "support.h"

static void descriptors(void) {
    sparlinMatDescr_t descr, copy;
    OK(sparlinCreateMatDescr(&descr));
    OK(sparlinCreateMatDescr(&copy));
    CHECK(sizeof *descr == 4 * sizeof(int) && !memcmp(descr, (int[4]){0}, sizeof *descr));
    OK(sparlinSetMatType(descr, SPARLIN_MATRIX_TYPE_TRIANGULAR));
    OK(sparlinSetMatFillMode(descr, SPARLIN_FILL_MODE_UPPER));
    CHECK(!memcmp(descr, (int[]){3, 1, 0, 0}, sizeof *descr));
    OK(sparlinSetMatDiagType(descr, SPARLIN_DIAG_TYPE_UNIT));
    CHECK(sparlinGetMatDiagType(descr) == 1 && sparlinGetMatIndexBase(descr) == 0);
    OK(sparlinSetMatIndexBase(descr, SPARLIN_INDEX_BASE_ONE));
    FAILS(sparlinSetMatIndexBase(descr, 2), INVALID_VALUE, "2 is no index base");
    FAILS(sparlinSetMatType(NULL, 0), INVALID_VALUE, "descr is null");
    FAILS(sparlinCreateMatDescr(NULL), INVALID_VALUE, "descr is null");
    OK(sparlinCopyMatDescr(copy, descr));
    CHECK(sparlinGetMatType(copy) == 3 && sparlinGetMatFillMode(copy) == 1);
    CHECK(sparlinGetMatDiagType(copy) == 1 && sparlinGetMatIndexBase(copy) == 1);
    OK(sparlinDestroyMatDescr(descr));
    OK(sparlinDestroyMatDescr(copy));
}

static void handles(void) {
    sparlinHandle_t other;
    struct CUstream_st* stream;
    int number;
    FAILS(sparlinCreate(&other, 2), INVALID_VALUE, "2 is no backend");
    FAILS(sparlinCreate(NULL, SPARLIN_BACKEND_CPU), INVALID_VALUE, "handle is null");
    FAILS(sparlinDestroy(NULL), NOT_INITIALIZED, "handle is null");
    FAILS(sparlinXcsrsm2_zeroPivot(NULL, NULL, &number), NOT_INITIALIZED, "handle is null");

    OK(sparlinCreate(&other, SPARLIN_BACKEND_CPU));
    OK(sparlinGetVersion(other, &number));
    CHECK(number >= 100);
    OK(sparlinSetValidation(other, 0));
    OK(sparlinGetValidation(other, &number));
    CHECK(number == 1);
    OK(sparlinSetStream(other, NULL));
    OK(sparlinGetStream(other, &stream));
    CHECK(stream == NULL);
    FAILS(sparlinSetStream(other, (struct CUstream_st*)&number), NOT_SUPPORTED, "no stream");
    FAILS(sparlinSetPointerMode(other, 2), INVALID_VALUE, "2 is no pointer mode");
    FAILS(sparlinReleaseWorkspace(other), NOT_SUPPORTED, "its last handle");
    OK(sparlinDestroy(other));

#ifdef ON_GPU
    OK(sparlinGetThreadHandle(&other));
    FAILS(sparlinDestroy(other), INVALID_VALUE, "ends with its thread");
    OK(sparlinReleaseWorkspace(handle));
    test_products();
#else
    FAILS(sparlinCreate(&other, SPARLIN_BACKEND_CUDA), NOT_SUPPORTED, "built without");
    CHECK(other == NULL);
    FAILS(sparlinGetThreadHandle(&other), NOT_SUPPORTED, "built without");
#endif
}

void test_helpers(void) {
    descriptors();
    handles();
    CHECK(!strcmp(sparlinGetErrorName(SPARLIN_STATUS_ZERO_PIVOT), "SPARLIN_STATUS_ZERO_PIVOT"));
    CHECK(!strcmp(sparlinGetErrorString(SPARLIN_STATUS_ALLOC_FAILED), "out of memory"));
    CHECK(!strcmp(sparlinGetErrorName(12), "unknown status"));
}
