// Dense × dense without tensor cores, for any GPU.
// Variants: scalar half

#include "gemm.cuh"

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
    const Stored* next;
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
        const Stored* from = next;
#pragma unroll
        for (u32 turn = 0; turn < COUNT; ++turn, from += step)
            loaded[turn] =
                line + turn * line_step < lines && term + turn * term_step < terms ? T(*from) : T{};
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
    Place own;
    if (!call.locate(ROWS, COLS, own)) return;
    const u32 column = threadIdx.x % ACROSS, row = threadIdx.x / ACROSS % DOWN,
              slice = threadIdx.x / ACROSS / DOWN;
    u64 unloaded = own.terms;

    Slab<ROWS, DEPTH> next_a(own.a, own.top, own.first_term);
    Slab<COLS, DEPTH> next_b(own.b, own.left, own.first_term);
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
    T* corner = own.c + own.top * call.c.down + own.left * call.c.across;
    if (call.is_whole(own, ROWS, COLS))
        return for_each_sum([&](T sum, u32 i, u32 j) {
            T* to = corner + i * call.c.down + j * call.c.across;
            *to = call.blended(sum, to);
        });
    for_each_sum(
        [&](T sum, u32 i, u32 j) { call.write_if_wanted(sum, own.c, own.top + i, own.left + j); });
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
    if (threadIdx.x % WARP == 0) call.write(sum, call.c.origin, row, column);
}
