// Matrices on the host and on the device, for the programs in this folder.
#pragma once

#include <cuda_runtime_api.h>
#include <cusparse_v2.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <vector>

#define CHECK(condition)                                                         \
    do {                                                                         \
        if (!(condition)) {                                                      \
            std::fprintf(stderr, "%s:%d: %s\n", __FILE__, __LINE__, #condition); \
            std::exit(EXIT_FAILURE);                                             \
        }                                                                        \
    } while (0)
#define OK(call) CHECK((call) == 0)

const cusparseOperation_t N = CUSPARSE_OPERATION_NON_TRANSPOSE, T = CUSPARSE_OPERATION_TRANSPOSE;

// A handle with a stream of its own, which does not wait for the default stream.
struct Session {
    cusparseHandle_t handle;
    cudaStream_t stream;

    Session() {
        OK(cusparseCreate(&handle));
        OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        OK(cusparseSetStream(handle, stream));
    }
    Session(const Session&) = delete;
    ~Session() {
        OK(cudaStreamDestroy(stream));
        OK(cusparseDestroy(handle));
    }

    void copy(void* to, const void* from, size_t bytes) const {
        OK(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream));
        OK(cudaStreamSynchronize(stream));
    }
};

template <class Item>
class Array {
    Item* items = nullptr;
    size_t len = 0, room = 0;

   public:
    Array() = default;
    Array(const Session& on, const std::vector<Item>& host) { assign(on, host); }
    Array(const Array&) = delete;
    ~Array() { OK(cudaFree(items)); }

    operator Item*() const { return items; }

    // Allocates only to grow, and then loses the items.
    void resize(size_t new_len) {
        len = new_len;
        if (len <= room) return;
        OK(cudaFree(items));
        OK(cudaMalloc(reinterpret_cast<void**>(&items), (room = len) * sizeof(Item)));
    }

    void assign(const Session& on, const std::vector<Item>& host) {
        resize(host.size());
        on.copy(items, host.data(), len * sizeof(Item));
    }

    std::vector<Item> download(const Session& on) const {
        std::vector<Item> host(len);
        on.copy(host.data(), items, len * sizeof(Item));
        return host;
    }
};

// One-based, as all matrices here are.
struct HostCsr {
    int rows = 0, cols = 0;
    std::vector<int> offsets{1}, columns;
    std::vector<double> values;

    void push(int column, double value) { columns.push_back(column + 1), values.push_back(value); }
    void end_row() { offsets.push_back(int(columns.size()) + 1), ++rows; }
};

struct Csr {
    int rows = 0, cols = 0, nnz = 0;
    cusparseMatDescr_t descr;
    Array<int> offsets, columns;
    Array<double> values;

    Csr() {
        OK(cusparseCreateMatDescr(&descr));
        OK(cusparseSetMatIndexBase(descr, CUSPARSE_INDEX_BASE_ONE));
    }
    Csr(const Session& on, const HostCsr& host) : Csr() {
        rows = host.rows, cols = host.cols, nnz = int(host.values.size());
        offsets.assign(on, host.offsets), columns.assign(on, host.columns);
        values.assign(on, host.values);
    }
    ~Csr() { OK(cusparseDestroyMatDescr(descr)); }

    void set_shape(int new_rows, int new_cols) {
        offsets.resize((rows = new_rows) + 1), cols = new_cols;
    }
    void set_nnz(int count) { columns.resize(nnz = count), values.resize(count); }
};

inline double random_value() { return std::rand() / (RAND_MAX + 1.0) - 0.5; }

inline std::vector<double> random_values(size_t len) {
    std::vector<double> values(len);
    std::generate(values.begin(), values.end(), random_value);
    return values;
}

// A's strict lower triangle, and a diagonal that outweighs it.
inline HostCsr dominant_triangle(const HostCsr& a) {
    HostCsr lower;
    lower.cols = a.cols;
    for (int row = 0; row < a.rows; ++row, lower.end_row()) {
        double diagonal = 1;
        for (int at = a.offsets[row] - 1; at < a.offsets[row + 1] - 1 && a.columns[at] <= row; ++at)
            lower.push(a.columns[at] - 1, a.values[at]), diagonal += std::fabs(a.values[at]);
        lower.push(row, diagonal);
    }
    return lower;
}

inline bool agree(const std::vector<double>& found, const std::vector<double>& expected) {
    const auto is_near = [](double a, double b) {
        return std::fabs(a - b) <= 1e-10 * (1 + std::fabs(b));
    };
    return found.size() == expected.size() &&
           std::equal(found.begin(), found.end(), expected.begin(), is_near);
}
