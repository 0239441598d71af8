// Dense × dense, for factors that are tall and thin.
// Variants: scalar
//
// A block takes a tile of C. If C is small, its long sums are split among blocks and threads, and a
// second launch adds their parts in order.

#include "dense.cuh"

// A factor with a line for each row of C, or column, and the terms across.
struct Factor {
    Grid grid;
    u64 conjugated, lines;
};

struct Gemm {
    Coefficient alpha;
    Factor a, b;
    u64 inner;
    Coefficient beta;
    Grid c;
    u64 only_lower, only_upper, has_real_diagonal;
    // So many for each element of C, unless that is one.
    T* parts;
    u64 part_count;

    DEVICE bool wants(u64 row, u64 column) const {
        return row < a.lines && column < b.lines && !(only_lower && column > row) && !(only_upper && column < row);
    }

    DEVICE void write(u64 row, u64 column, T sum) const {
        const T result = blend(alpha.get(), sum, beta.get(), c.at(row, column));
        *c.at(row, column) = has_real_diagonal && row == column ? T{real_part(result)} : result;
    }
};

// A thread's share of LINES lines and DEPTH terms of a factor, on their way to shared memory.
template <u32 LINES, u32 DEPTH>
struct Slab {
    static constexpr u32 COUNT = (LINES * DEPTH + BLOCK - 1) / BLOCK;
    const Factor& factor;
    const u64 first_line;
    T loaded[COUNT];

    template <class Visit>
    DEVICE void for_each(Visit visit) {
        const bool by_lines = factor.grid.across == 1;
#pragma unroll
        for (u32 turn = 0, at = threadIdx.x; turn < COUNT && at < LINES * DEPTH; ++turn, at += BLOCK)
            visit(loaded[turn], by_lines ? at / DEPTH : at % LINES, by_lines ? at % DEPTH : at / LINES);
    }

    DEVICE void load(u64 first, u64 end) {
        for_each([&](T& value, u32 line, u32 term) {
            const bool exists = first_line + line < factor.lines && first + term < end;
            value = exists ? *factor.grid.at(first_line + line, first + term) : T{};
        });
    }

    DEVICE void store(T (&staged)[DEPTH][LINES + 1]) {
        for_each([&](T value, u32 line, u32 term) { staged[term][line] = factor.conjugated ? conjugate(value) : value; });
    }
};

// A thread has OWN_ROWS × OWN_COLS of the tile. Threads that are left over split the terms.
template <u32 ROWS, u32 COLS, u32 OWN_ROWS, u32 OWN_COLS, u32 DEPTH>
DEVICE void multiply(const Gemm& call) {
    constexpr u32 DOWN = ROWS / OWN_ROWS, ACROSS = COLS / OWN_COLS, ALONG = BLOCK / DOWN / ACROSS;
    __shared__ T a[DEPTH][ROWS + 1], b[DEPTH][COLS + 1];
    const u32 tiles_across = u32(divide_up(call.b.lines, COLS));
    const u64 top = u64(blockIdx.x / tiles_across) * ROWS, left = u64(blockIdx.x % tiles_across) * COLS;
    if ((call.only_lower && left >= top + ROWS) || (call.only_upper && top >= left + COLS)) return;
    const u32 column = threadIdx.x % ACROSS, row = threadIdx.x / ACROSS % DOWN, slice = threadIdx.x / ACROSS / DOWN;
    const u64 share = divide_up(divide_up(call.inner, DEPTH), gridDim.y) * DEPTH;
    const u64 start = blockIdx.y * share, end = min(start + share, call.inner);

    Slab<ROWS, DEPTH> next_a{call.a, top};
    Slab<COLS, DEPTH> next_b{call.b, left};
    next_a.load(start, end), next_b.load(start, end);
    T sums[OWN_ROWS][OWN_COLS] = {};
    for (u64 first = start; first < end; first += DEPTH) {
        __syncthreads();
        next_a.store(a), next_b.store(b);
        __syncthreads();
        if (first + DEPTH < end) next_a.load(first + DEPTH, end), next_b.load(first + DEPTH, end);
        const u32 depth = u32(min(end - first, u64(DEPTH)));
#pragma unroll 4
        for (u32 term = slice; term < depth; term += ALONG)
#pragma unroll
            for (u32 i = 0; i < OWN_ROWS; ++i)
#pragma unroll
                for (u32 j = 0; j < OWN_COLS; ++j)
                    sums[i][j] = mul_add(a[term][row + i * DOWN], b[term][column + j * ACROSS], sums[i][j]);
    }

#pragma unroll
    for (u32 i = 0; i < OWN_ROWS; ++i)
#pragma unroll
        for (u32 j = 0; j < OWN_COLS; ++j) {
            const u64 c_row = top + row + i * DOWN, c_column = left + column + j * ACROSS;
            if (!call.wants(c_row, c_column)) continue;
            if (call.part_count == 1) call.write(c_row, c_column, sums[i][j]);
            else call.parts[(c_row * call.b.lines + c_column) * call.part_count + blockIdx.y * ALONG + slice] = sums[i][j];
        }
}

// `src/cuda/gemm.rs` lists the same tiles.
KERNEL multiply_tall(Gemm call) { multiply<128, 32, 4, 4, 16>(call); }

KERNEL multiply_thin(Gemm call) { multiply<256, 8, 4, 2, 8>(call); }

KERNEL multiply_small(Gemm call) { multiply<32, 32, 4, 4, 32>(call); }

KERNEL multiply_tiny(Gemm call) { multiply<8, 8, 2, 2, 128>(call); }

// There must be a warp for each element of C.
KERNEL add_parts(Gemm call) {
    const u64 element = global_thread() / WARP, row = element / call.b.lines, column = element % call.b.lines;
    if (!call.wants(row, column)) return;
    T sum{};
#pragma unroll 8
    for (u64 part = threadIdx.x % WARP; part < call.part_count; part += WARP)
        sum = sum + call.parts[element * call.part_count + part];
    sum = sum_lanes(sum, WARP, 1);
    if (threadIdx.x % WARP == 0) call.write(row, column, sum);
}
