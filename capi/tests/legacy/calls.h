// Three call sequences as a program for CUDA 10 has them. check.cpp checks them, and race.cpp
// times them.
#pragma once

#include "support.h"

// Lets a routine store a count where the pointer mode says, and returns the count.
template <class Routine>
int fetch_count(const Session& on, Routine routine) {
    cusparsePointerMode_t mode;
    int count = 0;
    OK(cusparseGetPointerMode(on.handle, &mode));
    if (mode == CUSPARSE_POINTER_MODE_HOST) return routine(&count), count;
    const Array<int> on_device(on, {0});
    routine(on_device);
    return on_device.download(on)[0];
}

// C = α·A·op(B) + β·C
inline void multiply(const Session& on, const double* alpha, const Csr& a, cusparseOperation_t op_b,
                     int n, const double* b, const double* beta, double* c) {
    OK(cusparseDcsrmm2(on.handle, N, op_b, a.rows, n, a.cols, a.nnz, alpha, a.descr, a.values,
                       a.offsets, a.columns, b, op_b == N ? a.cols : n, beta, c, a.rows));
}

// C = α·A·B + β·D, where a null β drops D.
inline void multiply(const Session& on, const double* alpha, const Csr& a, const Csr& b,
                     const double* beta, const Csr& d, Csr& c) {
    const int m = a.rows, n = b.cols, k = a.cols;
    csrgemm2Info_t info;
    size_t bytes;
    Array<char> buffer;
    OK(cusparseCreateCsrgemm2Info(&info));
    OK(cusparseDcsrgemm2_bufferSizeExt(on.handle, m, n, k, alpha, a.descr, a.nnz, a.offsets,
                                       a.columns, b.descr, b.nnz, b.offsets, b.columns, beta,
                                       d.descr, d.nnz, d.offsets, d.columns, info, &bytes));
    buffer.resize(bytes);
    c.set_shape(m, n);
    c.set_nnz(fetch_count(on, [&](int* nnz) {
        OK(cusparseXcsrgemm2Nnz(on.handle, m, n, k, a.descr, a.nnz, a.offsets, a.columns, b.descr,
                                b.nnz, b.offsets, b.columns, d.descr, d.nnz, d.offsets, d.columns,
                                c.descr, c.offsets, nnz, info, buffer));
    }));
    OK(cusparseDcsrgemm2(on.handle, m, n, k, alpha, a.descr, a.nnz, a.values, a.offsets, a.columns,
                         b.descr, b.nnz, b.values, b.offsets, b.columns, beta, d.descr, d.nnz,
                         d.values, d.offsets, d.columns, c.descr, c.values, c.offsets, c.columns,
                         info, buffer));
    OK(cusparseDestroyCsrgemm2Info(info));
}

// L·X = α·B, where X overwrites B.
class Solver {
    static const cusparseSolvePolicy_t POLICY = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
    const Csr& l;
    const int n;
    csrsm2Info_t info;
    Array<char> buffer;

   public:
    Solver(const Csr& l, int n) : l(l), n(n) { OK(cusparseCreateCsrsm2Info(&info)); }
    ~Solver() { OK(cusparseDestroyCsrsm2Info(info)); }

    void analyse(const Session& on, const double* alpha, const double* b) {
        size_t bytes;
        OK(cusparseDcsrsm2_bufferSizeExt(on.handle, 0, N, N, l.rows, n, l.nnz, alpha, l.descr,
                                         l.values, l.offsets, l.columns, b, l.rows, info, POLICY,
                                         &bytes));
        buffer.resize(bytes);
        OK(cusparseDcsrsm2_analysis(on.handle, 0, N, N, l.rows, n, l.nnz, alpha, l.descr, l.values,
                                    l.offsets, l.columns, b, l.rows, info, POLICY, buffer));
    }

    void solve(const Session& on, const double* alpha, double* b) {
        OK(cusparseDcsrsm2_solve(on.handle, 0, N, N, l.rows, n, l.nnz, alpha, l.descr, l.values,
                                 l.offsets, l.columns, b, l.rows, info, POLICY, buffer));
    }

    // The row, counted from one, or −1.
    int zero_pivot(const Session& on) {
        cusparseStatus_t status;
        const int row = fetch_count(
            on, [&](int* row) { status = cusparseXcsrsm2_zeroPivot(on.handle, info, row); });
        CHECK(status == (row < 0 ? CUSPARSE_STATUS_SUCCESS : CUSPARSE_STATUS_ZERO_PIVOT));
        return row;
    }
};
