// C ← α·A·B + β·C.
// Variants: scalar width
//
// A group of lanes takes each row: some lanes across C's columns, and some along A's entries.
// Long rows are cut wherever an entry's position is a multiple of SEGMENT. One launch sums each
// segment in a warp of its own, and the row's group then adds those sums in order.

#include "dense.cuh"
#include "matrix.cuh"

constexpr u32 SEGMENT = 128;

// Lanes of a group, as powers of two. Only `along` bears on the order of a sum.
struct Lanes {
    u64 across_log2, along_log2;

    DEVICE u32 across() const { return 1u << across_log2; }
    DEVICE u32 along() const { return 1u << along_log2; }
    DEVICE u32 column_lane() const { return threadIdx.x & (across() - 1); }
    DEVICE u32 entry_lane() const { return threadIdx.x >> across_log2 & (along() - 1); }
    DEVICE u32 size_log2() const { return u32(across_log2 + along_log2); }
};

struct Call {
    Coefficient alpha;
    Pattern a;
    const T* values;
    Grid b;
    u64 cols;
    // One row of `cols` sums for each segment; null if no row is long.
    T* segment_sums;
};

// This lane's share of at most SEGMENT entries, times B's rows at `column`.
template <u32 N>
DEVICE Vector<N> sum_entries(const Call& call, Lanes lanes, Range entries, u64 column) {
    constexpr u32 IN_FLIGHT = 4;
    const T* b = call.b.at(0, column);
    const T* values = call.values + entries.start;
    const u32 length = u32(entries.length()), step = lanes.along();
    Vector<N> sum{};
    for (u32 first = lanes.entry_lane(); first < length; first += IN_FLIGHT * step) {
        T factors[IN_FLIGHT];
        Vector<N> gathered[IN_FLIGHT];
#pragma unroll
        for (u32 turn = 0; turn < IN_FLIGHT; ++turn) {
            // Past the end, reading the last entry again keeps the loads free of branches.
            u32 at = min(first + turn * step, length - 1);
            factors[turn] = values[at];
            gathered[turn] = Vector<N>::load(b + call.a.column(entries.start + at) * call.b.down);
        }
#pragma unroll
        for (u32 turn = 0; turn < IN_FLIGHT; ++turn)
            if (first + turn * step < length) sum.add(factors[turn], gathered[turn]);
    }
    return sum;
}

template <u32 N>
DEVICE Vector<N> sum_group(Vector<N> sum, Lanes lanes) {
#pragma unroll
    for (T& element : sum.elements) element = sum_lanes(element, lanes.along(), lanes.across());
    return sum;
}

// A group is a whole warp here.
template <u32 N>
DEVICE void sum_segments(const Call& call, Lanes lanes) {
    u64 segment = global_thread() / WARP, start = segment * SEGMENT;
    if (start >= call.a.nnz || is_zero(call.alpha.get())) return;
    Range row = call.a.row(row_of(call.a.offsets, call.a.rows, start));
    if (row.length() <= SEGMENT) return;

    Range entries{start, min(start + SEGMENT, row.end)};
    const u64 panel = lanes.across() * N;
    for (u64 first = blockIdx.y * panel; first < call.cols; first += gridDim.y * panel) {
        u64 column = first + lanes.column_lane() * N;
        Vector<N> sum{};
        if (column < call.cols) sum = sum_entries<N>(call, lanes, entries, column);
        sum = sum_group(sum, lanes);
        if (column < call.cols && lanes.entry_lane() == 0)
            sum.store(call.segment_sums + segment * call.cols + column);
    }
}

template <u32 N>
DEVICE Vector<N> sum_row(const Call& call, Lanes lanes, u64 row, u64 column) {
    Range entries = call.a.row(row);
    if (entries.length() <= SEGMENT) return sum_entries<N>(call, lanes, entries, column);

    u64 first = divide_up(entries.start, SEGMENT), end = divide_up(entries.end, SEGMENT);
    Vector<N> sum = sum_entries<N>(call, lanes, {entries.start, first * SEGMENT}, column);
#pragma unroll 4
    for (u64 segment = first + lanes.entry_lane(); segment < end; segment += lanes.along()) {
        Vector<N> part = Vector<N>::load(call.segment_sums + segment * call.cols + column);
#pragma unroll
        for (u32 at = 0; at < N; ++at) sum.elements[at] = sum.elements[at] + part.elements[at];
    }
    return sum;
}

template <u32 N>
DEVICE void multiply_rows(const Call& call, Lanes lanes, Coefficient scale_old, Grid c) {
    // Padded, so that reading it down its columns meets no bank twice.
    __shared__ T staged[BLOCK * (N + 1)];
    const T alpha = call.alpha.get(), beta = scale_old.get();
    const u32 panel = lanes.across() * N, block_rows = BLOCK >> lanes.size_log2();
    const u64 first_row = u64(blockIdx.x) * block_rows;
    const u32 own_row = threadIdx.x >> lanes.size_log2(), own_column = lanes.column_lane() * N;

    for (u64 first = blockIdx.y * u64(panel); first < call.cols; first += gridDim.y * u64(panel)) {
        const u64 row = first_row + own_row, column = first + own_column;
        const bool inside = row < call.a.rows && column < call.cols;
        Vector<N> sum{};
        if (inside && !is_zero(alpha)) sum = sum_row<N>(call, lanes, row, column);
        sum = sum_group(sum, lanes);
        const bool writes = inside && lanes.entry_lane() == 0;

        if (c.across == 1) {
            if (!writes) continue;
            Vector<N> old{};
            if (!is_zero(beta)) old = Vector<N>::load(c.at(row, column));
#pragma unroll
            for (u32 at = 0; at < N; ++at)
                sum.elements[at] = blend(alpha, sum.elements[at], beta, &old.elements[at]);
            sum.store(c.at(row, column));
            continue;
        }

        // A column-major C is written down its columns, from shared memory.
        __syncthreads();
#pragma unroll
        for (u32 at = 0; at < N; ++at)
            if (writes) staged[own_row * (panel + 1) + own_column + at] = sum.elements[at];
        __syncthreads();
        const u32 down = threadIdx.x & (block_rows - 1);
        for (u32 across = threadIdx.x / block_rows; across < panel; across += BLOCK / block_rows) {
            if (first_row + down >= call.a.rows || first + across >= call.cols) break;
            T* to = c.at(first_row + down, first + across);
            *to = blend(alpha, staged[down * (panel + 1) + across], beta, to);
        }
    }
}

KERNEL sum_segments_narrow(Call call, Lanes lanes) { sum_segments<1>(call, lanes); }

KERNEL sum_segments_wide(Call call, Lanes lanes) { sum_segments<WIDEST>(call, lanes); }

KERNEL multiply_rows_narrow(Call call, Lanes lanes, Coefficient beta, Grid c) {
    multiply_rows<1>(call, lanes, beta, c);
}

KERNEL multiply_rows_wide(Call call, Lanes lanes, Coefficient beta, Grid c) {
    multiply_rows<WIDEST>(call, lanes, beta, c);
}
