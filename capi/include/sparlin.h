/* sparlin for C: cuSPARSE's level-3 routines, with its spelling, argument order and numbers.
 *
 * - Arrays are in the memory of the handle's backend. The pointer mode says where alpha, beta,
 *   nnzTotal and a pivot's position are. Buffer sizes go to the host.
 * - Dense matrices are column-major. A row's columns ascend, without duplicates.
 * - An output overlaps no other argument, unless its routine says so.
 * - A pointer may be null if the routine does not read it, or if its array or matrix is empty.
 * - A routine that refuses its arguments leaves its outputs unchanged.
 *
 * docs/c-library.md has the rest.
 */
#ifndef SPARLIN_H
#define SPARLIN_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
    SPARLIN_STATUS_SUCCESS = 0,
    SPARLIN_STATUS_NOT_INITIALIZED = 1,
    SPARLIN_STATUS_ALLOC_FAILED = 2,
    SPARLIN_STATUS_INVALID_VALUE = 3,
    SPARLIN_STATUS_ARCH_MISMATCH = 4,
    SPARLIN_STATUS_MAPPING_ERROR = 5,
    SPARLIN_STATUS_EXECUTION_FAILED = 6,
    SPARLIN_STATUS_INTERNAL_ERROR = 7,
    SPARLIN_STATUS_MATRIX_TYPE_NOT_SUPPORTED = 8,
    SPARLIN_STATUS_ZERO_PIVOT = 9,
    SPARLIN_STATUS_NOT_SUPPORTED = 10,
    SPARLIN_STATUS_INSUFFICIENT_RESOURCES = 11
} sparlinStatus_t;

typedef enum {
    SPARLIN_OPERATION_NON_TRANSPOSE = 0,
    SPARLIN_OPERATION_TRANSPOSE = 1,
    SPARLIN_OPERATION_CONJUGATE_TRANSPOSE = 2
} sparlinOperation_t;

typedef enum {
    SPARLIN_MATRIX_TYPE_GENERAL = 0,
    SPARLIN_MATRIX_TYPE_SYMMETRIC = 1,
    SPARLIN_MATRIX_TYPE_HERMITIAN = 2,
    SPARLIN_MATRIX_TYPE_TRIANGULAR = 3
} sparlinMatrixType_t;

typedef enum {
    SPARLIN_FILL_MODE_LOWER = 0,
    SPARLIN_FILL_MODE_UPPER = 1
} sparlinFillMode_t;

typedef enum {
    SPARLIN_DIAG_TYPE_NON_UNIT = 0,
    SPARLIN_DIAG_TYPE_UNIT = 1
} sparlinDiagType_t;

typedef enum {
    SPARLIN_INDEX_BASE_ZERO = 0,
    SPARLIN_INDEX_BASE_ONE = 1
} sparlinIndexBase_t;

typedef enum {
    SPARLIN_DIRECTION_ROW = 0,
    SPARLIN_DIRECTION_COLUMN = 1
} sparlinDirection_t;

typedef enum {
    SPARLIN_SOLVE_POLICY_NO_LEVEL = 0,
    SPARLIN_SOLVE_POLICY_USE_LEVEL = 1
} sparlinSolvePolicy_t;

typedef enum {
    SPARLIN_POINTER_MODE_HOST = 0,
    SPARLIN_POINTER_MODE_DEVICE = 1
} sparlinPointerMode_t;

typedef enum {
    SPARLIN_ACTION_SYMBOLIC = 0,
    SPARLIN_ACTION_NUMERIC = 1
} sparlinAction_t;

enum { SPARLIN_BACKEND_CPU = 0, SPARLIN_BACKEND_CUDA = 1 };

/* Laid out as cuComplex and float _Complex are, and their double counterparts. On a GPU, an array
 * of them is aligned to the size of one. */
typedef struct { float x, y; } sparlinComplex;
typedef struct { double x, y; } sparlinDoubleComplex;

/* A caller may also fill one of its own. All zeros is the default. */
struct sparlinMatDescr {
    sparlinMatrixType_t type;
    sparlinFillMode_t fillMode;
    sparlinDiagType_t diagType;
    sparlinIndexBase_t indexBase;
};

typedef struct sparlinContext* sparlinHandle_t;
typedef struct sparlinMatDescr* sparlinMatDescr_t;
typedef struct sparlinSolveAnalysisInfo* sparlinSolveAnalysisInfo_t;
typedef struct sparlinCsrsv2Info* sparlinCsrsv2Info_t;
typedef struct sparlinCsrsm2Info* sparlinCsrsm2Info_t;
typedef struct sparlinBsrsm2Info* sparlinBsrsm2Info_t;
typedef struct sparlinCsrgemm2Info* sparlinCsrgemm2Info_t;

/* The routine and the reason of this thread's last failure, until its next one. Never null. */
const char* sparlinGetLastErrorString(void);
const char* sparlinGetErrorName(sparlinStatus_t status);
const char* sparlinGetErrorString(sparlinStatus_t status);

/* CUDA gives NOT_SUPPORTED in a build without it, and NOT_INITIALIZED without a GPU or a driver. */
sparlinStatus_t sparlinCreate(sparlinHandle_t* handle, int backend);
/* Waits for the handle's calls. */
sparlinStatus_t sparlinDestroy(sparlinHandle_t handle);
/* The CUDA handle that sparlin_cusparse.h uses on this thread. It cannot be destroyed. */
sparlinStatus_t sparlinGetThreadHandle(sparlinHandle_t* handle);
/* Waits for a CUDA handle's calls, and frees the work space that it keeps for each stream. */
sparlinStatus_t sparlinReleaseWorkspace(sparlinHandle_t handle);
/* 10000 major + 100 minor + patch. */
sparlinStatus_t sparlinGetVersion(sparlinHandle_t handle, int* version);

/* A cudaStream_t or a CUstream. At first it is the default stream, which is null. */
struct CUstream_st;
sparlinStatus_t sparlinSetStream(sparlinHandle_t handle, struct CUstream_st* stream);
sparlinStatus_t sparlinGetStream(sparlinHandle_t handle, struct CUstream_st** stream);
sparlinStatus_t sparlinSetPointerMode(sparlinHandle_t handle, sparlinPointerMode_t mode);
sparlinStatus_t sparlinGetPointerMode(sparlinHandle_t handle, sparlinPointerMode_t* mode);
/* Whether every call checks its index arrays. On the CPU it does. On a GPU a check waits for the
 * stream, so this starts off, unless the environment has SPARLIN_VALIDATE=1. Analyses, Nnz routines
 * and products that read one triangle wait anyway, and always check. */
sparlinStatus_t sparlinSetValidation(sparlinHandle_t handle, int validates);
sparlinStatus_t sparlinGetValidation(sparlinHandle_t handle, int* validates);

sparlinStatus_t sparlinCreateMatDescr(sparlinMatDescr_t* descr);
sparlinStatus_t sparlinDestroyMatDescr(sparlinMatDescr_t descr);
sparlinStatus_t sparlinCopyMatDescr(sparlinMatDescr_t dest, const struct sparlinMatDescr* src);
sparlinStatus_t sparlinSetMatType(sparlinMatDescr_t descr, sparlinMatrixType_t type);
sparlinMatrixType_t sparlinGetMatType(const struct sparlinMatDescr* descr);
sparlinStatus_t sparlinSetMatFillMode(sparlinMatDescr_t descr, sparlinFillMode_t fillMode);
sparlinFillMode_t sparlinGetMatFillMode(const struct sparlinMatDescr* descr);
sparlinStatus_t sparlinSetMatDiagType(sparlinMatDescr_t descr, sparlinDiagType_t diagType);
sparlinDiagType_t sparlinGetMatDiagType(const struct sparlinMatDescr* descr);
sparlinStatus_t sparlinSetMatIndexBase(sparlinMatDescr_t descr, sparlinIndexBase_t base);
sparlinIndexBase_t sparlinGetMatIndexBase(const struct sparlinMatDescr* descr);

sparlinStatus_t sparlinCreateSolveAnalysisInfo(sparlinSolveAnalysisInfo_t* info);
sparlinStatus_t sparlinDestroySolveAnalysisInfo(sparlinSolveAnalysisInfo_t info);
sparlinStatus_t sparlinCreateCsrsv2Info(sparlinCsrsv2Info_t* info);
sparlinStatus_t sparlinDestroyCsrsv2Info(sparlinCsrsv2Info_t info);
sparlinStatus_t sparlinCreateCsrsm2Info(sparlinCsrsm2Info_t* info);
sparlinStatus_t sparlinDestroyCsrsm2Info(sparlinCsrsm2Info_t info);
sparlinStatus_t sparlinCreateBsrsm2Info(sparlinBsrsm2Info_t* info);
sparlinStatus_t sparlinDestroyBsrsm2Info(sparlinBsrsm2Info_t info);
sparlinStatus_t sparlinCreateCsrgemm2Info(sparlinCsrgemm2Info_t* info);
sparlinStatus_t sparlinDestroyCsrgemm2Info(sparlinCsrgemm2Info_t info);

/* sparlin##L##csrmm stands for sparlinScsrmm, sparlinDcsrmm, sparlinCcsrmm and sparlinZcsrmm. */
#define SPARLIN_IN_FOUR_TYPES(ROUTINES) \
    ROUTINES(S, float)                  \
    ROUTINES(D, double)                 \
    ROUTINES(C, sparlinComplex)         \
    ROUTINES(Z, sparlinDoubleComplex)

/* Products with dense matrices. m x k is A as it is stored, and n counts the columns of C. */
#define SPARLIN_PRODUCTS(L, T)                                                                     \
    /* y = alpha op(A) x + beta y, where A is m x n. */                                            \
    sparlinStatus_t sparlin##L##csrmv(sparlinHandle_t handle, sparlinOperation_t transA, int m,    \
        int n, int nnz, const T* alpha, const struct sparlinMatDescr* descr, const T* csrVal,      \
        const int* csrRowPtr, const int* csrColInd, const T* x, const T* beta, T* y);              \
    /* C = alpha op(A) B + beta C. */                                                              \
    sparlinStatus_t sparlin##L##csrmm(sparlinHandle_t handle, sparlinOperation_t transA, int m,    \
        int n, int k, int nnz, const T* alpha, const struct sparlinMatDescr* descr,                \
        const T* csrVal, const int* csrRowPtr, const int* csrColInd, const T* B, int ldb,          \
        const T* beta, T* C, int ldc);                                                             \
    /* C = alpha op(A) op(B) + beta C. */                                                          \
    sparlinStatus_t sparlin##L##csrmm2(sparlinHandle_t handle, sparlinOperation_t transA,          \
        sparlinOperation_t transB, int m, int n, int k, int nnz, const T* alpha,                   \
        const struct sparlinMatDescr* descr, const T* csrVal, const int* csrRowPtr,                \
        const int* csrColInd, const T* B, int ldb, const T* beta, T* C, int ldc);                  \
    /* C = alpha * op(A) * op(B) + beta * C, where A has mb x kb blocks. */                        \
    sparlinStatus_t sparlin##L##bsrmm(sparlinHandle_t handle, sparlinDirection_t dir,              \
        sparlinOperation_t transA, sparlinOperation_t transB, int mb, int n, int kb, int nnzb,     \
        const T* alpha, const struct sparlinMatDescr* descr, const T* bsrVal,                      \
        const int* bsrRowPtr, const int* bsrColInd, int blockDim, const T* B, int ldb,             \
        const T* beta, T* C, int ldc);                                                             \
    /* C = alpha A B + beta C, where A is dense and B is zero-based CSC. */                        \
    sparlinStatus_t sparlin##L##gemmi(sparlinHandle_t handle, int m, int n, int k, int nnz,        \
        const T* alpha, const T* A, int lda, const T* cscValB, const int* cscColPtrB,              \
        const int* cscRowIndB, const T* beta, T* C, int ldc);
SPARLIN_IN_FOUR_TYPES(SPARLIN_PRODUCTS)
#undef SPARLIN_PRODUCTS

/* Triangular solves. An analysis reads no values, and a solve reads those that it is given. */
#define SPARLIN_SOLVES(L, T)                                                                       \
    /* op(A) y = alpha x, or ZERO_PIVOT. The two vectors may be one. */                            \
    sparlinStatus_t sparlin##L##csrsv_analysis(sparlinHandle_t handle, sparlinOperation_t transA,  \
        int m, int nnz, const struct sparlinMatDescr* descr, const T* csrVal,                      \
        const int* csrRowPtr, const int* csrColInd, sparlinSolveAnalysisInfo_t info);              \
    sparlinStatus_t sparlin##L##csrsv_solve(sparlinHandle_t handle, sparlinOperation_t transA,     \
        int m, const T* alpha, const struct sparlinMatDescr* descr, const T* csrVal,               \
        const int* csrRowPtr, const int* csrColInd, sparlinSolveAnalysisInfo_t info, const T* x,   \
        T* y);                                                                                     \
    /* op(A) X = alpha B, or ZERO_PIVOT. The two may be one. */                                    \
    sparlinStatus_t sparlin##L##csrsm_analysis(sparlinHandle_t handle, sparlinOperation_t transA,  \
        int m, int nnz, const struct sparlinMatDescr* descr, const T* csrVal,                      \
        const int* csrRowPtr, const int* csrColInd, sparlinSolveAnalysisInfo_t info);              \
    sparlinStatus_t sparlin##L##csrsm_solve(sparlinHandle_t handle, sparlinOperation_t transA,     \
        int m, int n, const T* alpha, const struct sparlinMatDescr* descr, const T* csrVal,        \
        const int* csrRowPtr, const int* csrColInd, sparlinSolveAnalysisInfo_t info, const T* B,   \
        int ldb, T* X, int ldx);                                                                   \
    /* op(A) y = alpha x, with a pivot query. The two vectors may be one. */                       \
    sparlinStatus_t sparlin##L##csrsv2_bufferSize(sparlinHandle_t handle,                          \
        sparlinOperation_t transA, int m, int nnz, const struct sparlinMatDescr* descr,            \
        const T* csrVal, const int* csrRowPtr, const int* csrColInd, sparlinCsrsv2Info_t info,     \
        int* bufferSize);                                                                          \
    sparlinStatus_t sparlin##L##csrsv2_bufferSizeExt(sparlinHandle_t handle,                       \
        sparlinOperation_t transA, int m, int nnz, const struct sparlinMatDescr* descr,            \
        const T* csrVal, const int* csrRowPtr, const int* csrColInd, sparlinCsrsv2Info_t info,     \
        size_t* bufferSize);                                                                       \
    sparlinStatus_t sparlin##L##csrsv2_analysis(sparlinHandle_t handle,                            \
        sparlinOperation_t transA, int m, int nnz, const struct sparlinMatDescr* descr,            \
        const T* csrVal, const int* csrRowPtr, const int* csrColInd, sparlinCsrsv2Info_t info,     \
        sparlinSolvePolicy_t policy, void* buffer);                                                \
    sparlinStatus_t sparlin##L##csrsv2_solve(sparlinHandle_t handle, sparlinOperation_t transA,    \
        int m, int nnz, const T* alpha, const struct sparlinMatDescr* descr, const T* csrVal,      \
        const int* csrRowPtr, const int* csrColInd, sparlinCsrsv2Info_t info, const T* x, T* y,    \
        sparlinSolvePolicy_t policy, void* buffer);                                                \
    /* op(A) op(X) = alpha op(B), where X overwrites B. */                                         \
    sparlinStatus_t sparlin##L##csrsm2_bufferSizeExt(sparlinHandle_t handle, int algo,             \
        sparlinOperation_t transA, sparlinOperation_t transB, int m, int nrhs, int nnz,            \
        const T* alpha, const struct sparlinMatDescr* descr, const T* csrVal,                      \
        const int* csrRowPtr, const int* csrColInd, const T* B, int ldb,                           \
        sparlinCsrsm2Info_t info, sparlinSolvePolicy_t policy, size_t* bufferSize);                \
    sparlinStatus_t sparlin##L##csrsm2_analysis(sparlinHandle_t handle, int algo,                  \
        sparlinOperation_t transA, sparlinOperation_t transB, int m, int nrhs, int nnz,            \
        const T* alpha, const struct sparlinMatDescr* descr, const T* csrVal,                      \
        const int* csrRowPtr, const int* csrColInd, const T* B, int ldb,                           \
        sparlinCsrsm2Info_t info, sparlinSolvePolicy_t policy, void* buffer);                      \
    sparlinStatus_t sparlin##L##csrsm2_solve(sparlinHandle_t handle, int algo,                     \
        sparlinOperation_t transA, sparlinOperation_t transB, int m, int nrhs, int nnz,            \
        const T* alpha, const struct sparlinMatDescr* descr, const T* csrVal,                      \
        const int* csrRowPtr, const int* csrColInd, T* B, int ldb, sparlinCsrsm2Info_t info,       \
        sparlinSolvePolicy_t policy, void* buffer);                                                \
    /* op(A) op(X) = alpha op(B), where A has mb x mb blocks. B and X may be one. */               \
    sparlinStatus_t sparlin##L##bsrsm2_bufferSize(sparlinHandle_t handle, sparlinDirection_t dir,  \
        sparlinOperation_t transA, sparlinOperation_t transXY, int mb, int n, int nnzb,            \
        const struct sparlinMatDescr* descr, const T* bsrVal, const int* bsrRowPtr,                \
        const int* bsrColInd, int blockDim, sparlinBsrsm2Info_t info, int* bufferSize);            \
    sparlinStatus_t sparlin##L##bsrsm2_bufferSizeExt(sparlinHandle_t handle,                       \
        sparlinDirection_t dir, sparlinOperation_t transA, sparlinOperation_t transXY, int mb,     \
        int n, int nnzb, const struct sparlinMatDescr* descr, const T* bsrVal,                     \
        const int* bsrRowPtr, const int* bsrColInd, int blockDim, sparlinBsrsm2Info_t info,        \
        size_t* bufferSize);                                                                       \
    sparlinStatus_t sparlin##L##bsrsm2_analysis(sparlinHandle_t handle, sparlinDirection_t dir,    \
        sparlinOperation_t transA, sparlinOperation_t transXY, int mb, int n, int nnzb,            \
        const struct sparlinMatDescr* descr, const T* bsrVal, const int* bsrRowPtr,                \
        const int* bsrColInd, int blockDim, sparlinBsrsm2Info_t info,                              \
        sparlinSolvePolicy_t policy, void* buffer);                                                \
    sparlinStatus_t sparlin##L##bsrsm2_solve(sparlinHandle_t handle, sparlinDirection_t dir,       \
        sparlinOperation_t transA, sparlinOperation_t transXY, int mb, int n, int nnzb,            \
        const T* alpha, const struct sparlinMatDescr* descr, const T* bsrVal,                      \
        const int* bsrRowPtr, const int* bsrColInd, int blockDim, sparlinBsrsm2Info_t info,        \
        const T* B, int ldb, T* X, int ldx, sparlinSolvePolicy_t policy, void* buffer);
SPARLIN_IN_FOUR_TYPES(SPARLIN_SOLVES)
#undef SPARLIN_SOLVES

/* ZERO_PIVOT and the lowest such row or block row in A's base, or SUCCESS and -1. After an
 * analysis, that is one with no diagonal entry; after a solve, also one with a zero there. */
sparlinStatus_t sparlinXcsrsv2_zeroPivot(sparlinHandle_t handle, sparlinCsrsv2Info_t info,
    int* position);
sparlinStatus_t sparlinXcsrsm2_zeroPivot(sparlinHandle_t handle, sparlinCsrsm2Info_t info,
    int* position);
sparlinStatus_t sparlinXbsrsm2_zeroPivot(sparlinHandle_t handle, sparlinBsrsm2Info_t info,
    int* position);

/* Sparse results. The Nnz routine fills C's row offsets and counts its entries; the caller
 * then allocates the columns and values. nnzTotal may be null. */
#define SPARLIN_SPARSE_RESULTS(L, T)                                                               \
    /* C = alpha A + beta B. */                                                                    \
    sparlinStatus_t sparlin##L##csrgeam(sparlinHandle_t handle, int m, int n, const T* alpha,      \
        const struct sparlinMatDescr* descrA, int nnzA, const T* csrValA, const int* csrRowPtrA,   \
        const int* csrColIndA, const T* beta, const struct sparlinMatDescr* descrB, int nnzB,      \
        const T* csrValB, const int* csrRowPtrB, const int* csrColIndB,                            \
        const struct sparlinMatDescr* descrC, T* csrValC, const int* csrRowPtrC,                   \
        int* csrColIndC);                                                                          \
    /* C = alpha * A + beta * B, with a buffer of no bytes. */                                     \
    sparlinStatus_t sparlin##L##csrgeam2_bufferSizeExt(sparlinHandle_t handle, int m, int n,       \
        const T* alpha, const struct sparlinMatDescr* descrA, int nnzA, const T* csrValA,          \
        const int* csrRowPtrA, const int* csrColIndA, const T* beta,                               \
        const struct sparlinMatDescr* descrB, int nnzB, const T* csrValB, const int* csrRowPtrB,   \
        const int* csrColIndB, const struct sparlinMatDescr* descrC, const T* csrValC,             \
        const int* csrRowPtrC, const int* csrColIndC, size_t* bufferSize);                         \
    sparlinStatus_t sparlin##L##csrgeam2(sparlinHandle_t handle, int m, int n, const T* alpha,     \
        const struct sparlinMatDescr* descrA, int nnzA, const T* csrValA, const int* csrRowPtrA,   \
        const int* csrColIndA, const T* beta, const struct sparlinMatDescr* descrB, int nnzB,      \
        const T* csrValB, const int* csrRowPtrB, const int* csrColIndB,                            \
        const struct sparlinMatDescr* descrC, T* csrValC, const int* csrRowPtrC, int* csrColIndC,  \
        void* buffer);                                                                             \
    /* C = op(A) op(B), where op(A) is m x k and op(B) is k x n. */                                \
    sparlinStatus_t sparlin##L##csrgemm(sparlinHandle_t handle, sparlinOperation_t transA,         \
        sparlinOperation_t transB, int m, int n, int k, const struct sparlinMatDescr* descrA,      \
        int nnzA, const T* csrValA, const int* csrRowPtrA, const int* csrColIndA,                  \
        const struct sparlinMatDescr* descrB, int nnzB, const T* csrValB, const int* csrRowPtrB,   \
        const int* csrColIndB, const struct sparlinMatDescr* descrC, T* csrValC,                   \
        const int* csrRowPtrC, int* csrColIndC);                                                   \
    /* C = alpha A B + beta D. A null alpha or beta drops its term, and null values of C ask       \
     * for the pattern alone. The size query must come first, though its buffer has no             \
     * bytes. */                                                                                   \
    sparlinStatus_t sparlin##L##csrgemm2_bufferSizeExt(sparlinHandle_t handle, int m, int n,       \
        int k, const T* alpha, const struct sparlinMatDescr* descrA, int nnzA,                     \
        const int* csrRowPtrA, const int* csrColIndA, const struct sparlinMatDescr* descrB,        \
        int nnzB, const int* csrRowPtrB, const int* csrColIndB, const T* beta,                     \
        const struct sparlinMatDescr* descrD, int nnzD, const int* csrRowPtrD,                     \
        const int* csrColIndD, sparlinCsrgemm2Info_t info, size_t* bufferSize);                    \
    sparlinStatus_t sparlin##L##csrgemm2(sparlinHandle_t handle, int m, int n, int k,              \
        const T* alpha, const struct sparlinMatDescr* descrA, int nnzA, const T* csrValA,          \
        const int* csrRowPtrA, const int* csrColIndA, const struct sparlinMatDescr* descrB,        \
        int nnzB, const T* csrValB, const int* csrRowPtrB, const int* csrColIndB, const T* beta,   \
        const struct sparlinMatDescr* descrD, int nnzD, const T* csrValD, const int* csrRowPtrD,   \
        const int* csrColIndD, const struct sparlinMatDescr* descrC, T* csrValC,                   \
        const int* csrRowPtrC, int* csrColIndC, sparlinCsrgemm2Info_t info, void* buffer);
SPARLIN_IN_FOUR_TYPES(SPARLIN_SPARSE_RESULTS)
#undef SPARLIN_SPARSE_RESULTS

sparlinStatus_t sparlinXcsrgeamNnz(sparlinHandle_t handle, int m, int n,
    const struct sparlinMatDescr* descrA, int nnzA, const int* csrRowPtrA, const int* csrColIndA,
    const struct sparlinMatDescr* descrB, int nnzB, const int* csrRowPtrB, const int* csrColIndB,
    const struct sparlinMatDescr* descrC, int* csrRowPtrC, int* nnzTotal);
sparlinStatus_t sparlinXcsrgeam2Nnz(sparlinHandle_t handle, int m, int n,
    const struct sparlinMatDescr* descrA, int nnzA, const int* csrRowPtrA, const int* csrColIndA,
    const struct sparlinMatDescr* descrB, int nnzB, const int* csrRowPtrB, const int* csrColIndB,
    const struct sparlinMatDescr* descrC, int* csrRowPtrC, int* nnzTotal, void* buffer);
sparlinStatus_t sparlinXcsrgemmNnz(sparlinHandle_t handle, sparlinOperation_t transA,
    sparlinOperation_t transB, int m, int n, int k, const struct sparlinMatDescr* descrA, int nnzA,
    const int* csrRowPtrA, const int* csrColIndA, const struct sparlinMatDescr* descrB, int nnzB,
    const int* csrRowPtrB, const int* csrColIndB, const struct sparlinMatDescr* descrC,
    int* csrRowPtrC, int* nnzTotal);
sparlinStatus_t sparlinXcsrgemm2Nnz(sparlinHandle_t handle, int m, int n, int k,
    const struct sparlinMatDescr* descrA, int nnzA, const int* csrRowPtrA, const int* csrColIndA,
    const struct sparlinMatDescr* descrB, int nnzB, const int* csrRowPtrB, const int* csrColIndB,
    const struct sparlinMatDescr* descrD, int nnzD, const int* csrRowPtrD, const int* csrColIndD,
    const struct sparlinMatDescr* descrC, int* csrRowPtrC, int* nnzTotal,
    sparlinCsrgemm2Info_t info, void* buffer);

/* Conversions of an m x n matrix. */
#define SPARLIN_CONVERSIONS(L, T)                                                                  \
    /* Both formats are in idxBase. With SYMBOLIC, the values may be null. */                      \
    sparlinStatus_t sparlin##L##csr2csc(sparlinHandle_t handle, int m, int n, int nnz,             \
        const T* csrVal, const int* csrRowPtr, const int* csrColInd, T* cscVal, int* cscRowInd,    \
        int* cscColPtr, sparlinAction_t copyValues, sparlinIndexBase_t idxBase);                   \
    sparlinStatus_t sparlin##L##csr2dense(sparlinHandle_t handle, int m, int n,                    \
        const struct sparlinMatDescr* descr, const T* csrVal, const int* csrRowPtr,                \
        const int* csrColInd, T* A, int lda);                                                      \
    /* Counts the elements that are not zero, in each row or each column. */                       \
    sparlinStatus_t sparlin##L##nnz(sparlinHandle_t handle, sparlinDirection_t dir, int m, int n,  \
        const struct sparlinMatDescr* descr, const T* A, int lda, int* nnzPerRowOrColumn,          \
        int* nnzTotal);                                                                            \
    /* Keeps those elements. nnzPerRow must be their counts. */                                    \
    sparlinStatus_t sparlin##L##dense2csr(sparlinHandle_t handle, int m, int n,                    \
        const struct sparlinMatDescr* descr, const T* A, int lda, const int* nnzPerRow,            \
        T* csrVal, int* csrRowPtr, int* csrColInd);
SPARLIN_IN_FOUR_TYPES(SPARLIN_CONVERSIONS)
#undef SPARLIN_CONVERSIONS

#undef SPARLIN_IN_FOUR_TYPES

#ifdef __cplusplus
}
#endif

#endif
