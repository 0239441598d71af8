// Dense × dense, for factors that are tall and thin.
// Variants: scalar
//
// A block takes a tile of C. If C is small, its long sums are split among blocks, and a second
// launch adds their parts in order.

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
    // Each has `share` of the terms.
    u64 part_count, share;

    DEVICE bool wants(u64 row, u64 column) const {
        return row < a.lines && column < b.lines && !(only_lower && column > row) &&
               !(only_upper && column < row);
    }

    DEVICE void write(T alpha, T sum, T beta, T* to, bool is_diagonal) const {
        const T result = blend(alpha, sum, beta, to);
        *to = has_real_diagonal && is_diagonal ? from_real(real_part(result)) : result;
    }
};

// A thread's share of LINES lines and DEPTH terms of a factor, on their way to shared memory.
// Neighbouring threads take neighbouring elements, in either layout.
template <u32 LINES, u32 DEPTH>
struct Slab {
    static constexpr u32 COUNT = (LINES * DEPTH + BLOCK - 1) / BLOCK;
    const Factor& factor;
    const bool by_lines;
    // The first of its elements, and the way from each to the next.
    const u32 line, term, line_step, term_step;
    const u32 lines;
    const T* next;
    T loaded[COUNT];

    DEVICE Slab(const Factor& factor, u64 first_line, u64 first_term)
        : factor(factor),
          by_lines(factor.grid.across == 1),
          line(by_lines ? threadIdx.x / DEPTH : threadIdx.x % LINES),
          term(by_lines ? threadIdx.x % DEPTH : threadIdx.x / LINES),
          line_step(by_lines ? BLOCK / DEPTH : 0),
          term_step(by_lines ? 0 : BLOCK / LINES),
          lines(u32(min(factor.lines - first_line, u64(LINES)))),
          next(factor.grid.at(first_line + line, first_term + term)) {}

    // Takes the next slab, of so many terms.
    DEVICE void load(u32 terms) {
        const u64 step = line_step * factor.grid.down + term_step * factor.grid.across;
        const T* from = next;
#pragma unroll
        for (u32 turn = 0; turn < COUNT; ++turn, from += step)
            loaded[turn] =
                line + turn * line_step < lines && term + turn * term_step < terms ? *from : T{};
        next += DEPTH * factor.grid.across;
    }

    DEVICE void store(T (&staged)[DEPTH][LINES + 1]) const {
        if (threadIdx.x >= LINES * DEPTH) return;
#pragma unroll
        for (u32 turn = 0; turn < COUNT; ++turn)
            staged[term + turn * term_step][line + turn * line_step] =
                factor.conjugated ? conjugate(loaded[turn]) : loaded[turn];
    }
};

// A thread has OWN_ROWS × OWN_COLS of the tile. Threads that are left over split the terms.
template <u32 ROWS, u32 COLS, u32 OWN_ROWS, u32 OWN_COLS, u32 DEPTH>
DEVICE void multiply(const Gemm& call) {
    constexpr u32 DOWN = ROWS / OWN_ROWS, ACROSS = COLS / OWN_COLS, ALONG = BLOCK / DOWN / ACROSS;
    __shared__ T a[DEPTH][ROWS + 1], b[DEPTH][COLS + 1];
    const u32 tiles_across = u32(divide_up(call.b.lines, COLS));
    const u64 top = u64(blockIdx.x / tiles_across) * ROWS,
              left = u64(blockIdx.x % tiles_across) * COLS;
    if ((call.only_lower && left >= top + ROWS) || (call.only_upper && top >= left + COLS)) return;
    const u32 column = threadIdx.x % ACROSS, row = threadIdx.x / ACROSS % DOWN,
              slice = threadIdx.x / ACROSS / DOWN;
    const u64 start = min(blockIdx.y * call.share, call.inner);
    u64 unloaded = min(call.share, call.inner - start);

    Slab<ROWS, DEPTH> next_a(call.a, top, start);
    Slab<COLS, DEPTH> next_b(call.b, left, start);
    // Returns the number of terms.
    auto load = [&] {
        const u32 terms = u32(min(unloaded, u64(DEPTH)));
        if (terms > 0) next_a.load(terms), next_b.load(terms);
        unloaded -= terms;
        return terms;
    };
    T sums[OWN_ROWS][OWN_COLS] = {};
    auto for_each_sum = [&](auto visit) {
#pragma unroll
        for (u32 i = 0; i < OWN_ROWS; ++i)
#pragma unroll
            for (u32 j = 0; j < OWN_COLS; ++j)
                visit(sums[i][j], row + i * DOWN, column + j * ACROSS);
    };
    for (u32 terms = load(), coming; terms > 0; terms = coming) {
        next_a.store(a), next_b.store(b);
        __syncthreads();
        coming = load();
#pragma unroll 2
        for (u32 term = slice; term < terms; term += ALONG)
            for_each_sum([&](T& sum, u32 i, u32 j) { sum = mul_add(a[term][i], b[term][j], sum); });
        __syncthreads();
    }

    // The slices hand their sums down to the first, through A's room.
    static_assert(ALONG == 1 || COLS <= DEPTH);
    for (u32 giver = ALONG - 1; giver > 0; --giver) {
        if (slice == giver) for_each_sum([&](T& sum, u32 i, u32 j) { a[j][i] = sum; });
        __syncthreads();
        if (slice == giver - 1) for_each_sum([&](T& sum, u32 i, u32 j) { sum = sum + a[j][i]; });
    }
    if (slice > 0) return;
    const T alpha = call.alpha.get(), beta = call.beta.get();
    const bool is_whole = top + ROWS <= call.a.lines && left + COLS <= call.b.lines &&
                          !call.only_lower && !call.only_upper;
    T* corner = call.c.at(top, left);
    if (is_whole && gridDim.y == 1)
        return for_each_sum([&](T sum, u32 i, u32 j) {
            call.write(alpha, sum, beta, corner + i * call.c.down + j * call.c.across, false);
        });
    for_each_sum([&](T sum, u32 i, u32 j) {
        if (!call.wants(top + i, left + j)) return;
        if (gridDim.y == 1)
            call.write(alpha, sum, beta, call.c.at(top + i, left + j), top + i == left + j);
        else call.parts[((top + i) * call.b.lines + left + j) * gridDim.y + blockIdx.y] = sum;
    });
}

constexpr u32 RESIDENT_BLOCKS = sizeof(T) <= 8 ? 3 : 1;

// Each tile's rows and columns, and the threads of a block that split each of its sums.
EXPORTED u32 TALL_ROWS = 128, TALL_COLS = 32, TALL_ALONG = BLOCK * 16 / (TALL_ROWS * TALL_COLS);
EXPORTED u32 THIN_ROWS = 256, THIN_COLS = 8, THIN_ALONG = BLOCK * 8 / (THIN_ROWS * THIN_COLS);
EXPORTED u32 SMALL_SIDE = 32, SMALL_ALONG = BLOCK * 16 / (SMALL_SIDE * SMALL_SIDE);
EXPORTED u32 TINY_SIDE = 8, TINY_ALONG = BLOCK * 4 / (TINY_SIDE * TINY_SIDE);

KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS) multiply_tall(Gemm call) {
    multiply<TALL_ROWS, TALL_COLS, 4, 4, 16>(call);
}

KERNEL multiply_thin(Gemm call) { multiply<THIN_ROWS, THIN_COLS, 4, 2, 8>(call); }

KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS) multiply_small(Gemm call) {
    multiply<SMALL_SIDE, SMALL_SIDE, 4, 4, 32>(call);
}

KERNEL multiply_tiny(Gemm call) { multiply<TINY_SIDE, TINY_SIDE, 2, 2, 128>(call); }

// There must be a warp for each element of C.
KERNEL add_parts(Gemm call) {
    const u64 element = global_thread() / WARP, row = element / call.b.lines,
              column = element % call.b.lines;
    if (!call.wants(row, column)) return;
    T sum{};
#pragma unroll 8
    for (u64 part = threadIdx.x % WARP; part < call.part_count; part += WARP)
        sum = sum + call.parts[element * call.part_count + part];
    sum = sum_lanes(sum, WARP, 1);
    if (threadIdx.x % WARP == 0)
        call.write(call.alpha.get(), sum, call.beta.get(), call.c.at(row, column), row == column);
}
