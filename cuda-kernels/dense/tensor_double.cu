// Dense × dense on the tensor cores that multiply in full double precision.
// Variants: scalar
// Only: sm_90
//
// They are as fast as the cores for single precision, and need fewer loads. So `f32` uses them too,
// and is rounded once. Terms past the last are zero in both factors, and lines past the last are
// dropped, so no padding meets an infinity.

#include "rounding.cuh"
#include "tensor.cuh"

EXPORTED u32 DEPTH = 16;
// Elements after each line of a stage, so that a warp's loads meet in no bank: where its lines are
// those of the factor, and where they are terms.
EXPORTED u32 LINE_PADDING = 4, TERM_PADDING = 8;
constexpr u32 PARTS = IS_COMPLEX ? 2 : 1;

// Adds a 16×8 times an 8×8 matrix to a 16×8 one. Lane 4·i + j has a[i + 8·x][j + 4·y] as a[x +
// 2·y], b[j + 4·y][i] as b[y], and the sums [i + 8·x][2·j + y] as sums[2·x + y].
DEVICE void multiply_add(f64 (&sums)[4], const f64 (&a)[4], const f64 (&b)[2]) {
    asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 {%0, %1, %2, %3}, {%4, %5, %6, %7}, "
        "{%8, %9}, {%0, %1, %2, %3};"
        : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
        : "d"(a[0]), "d"(a[1]), "d"(a[2]), "d"(a[3]), "d"(b[0]), "d"(b[1]));
}

// LINES lines of a factor on their way through shared memory, where they keep their layout.
template <u32 LINES, u32 THREADS>
struct Stream {
    static constexpr u32 COUNT = LINES * DEPTH / THREADS;
    static constexpr u32 STAGE = LINES * (DEPTH + LINE_PADDING) + DEPTH * TERM_PADDING;
    static constexpr u32 PADDED = LINES + (sizeof(T) == 4 ? TERM_PADDING : TERM_PADDING / 2);
    const bool by_lines;
    // In a stage, between lines and between terms.
    const u32 down, across;
    const f64 sign;
    // This thread's first element, and how many of its lines exist.
    u32 term, place, lines;
    const T* next;
    u64 step, stage_step;

    DEVICE Stream(const Factor& factor, u64 first_line, u64 first_term)
        : by_lines(factor.grid.across == 1),
          down(by_lines ? DEPTH + LINE_PADDING : 1),
          across(by_lines ? 1 : PADDED),
          sign(factor.conjugated ? -1 : 1) {
        const u32 line = by_lines ? threadIdx.x / DEPTH : threadIdx.x % LINES;
        const u32 left = u32(min(factor.lines - first_line, u64(LINES)));
        term = by_lines ? threadIdx.x % DEPTH : threadIdx.x / LINES;
        place = line * down + term * across;
        lines = line >= left ? 0 : by_lines ? u32(divide_up(left - line, THREADS / DEPTH)) : 1;
        next = factor.grid.at(first_line + line, first_term + term);
        step = by_lines ? THREADS / DEPTH * factor.grid.down : THREADS / LINES * factor.grid.across;
        stage_step = DEPTH * factor.grid.across;
    }

    DEVICE void start(T* stage, u32 terms) {
        const u32 valid = term >= terms ? 0
                          : by_lines    ? lines
                                        : lines * u32(divide_up(terms - term, THREADS / LINES));
        const u32 apart = by_lines ? THREADS / DEPTH * down : THREADS / LINES * across;
        const u32 to = u32(__cvta_generic_to_shared(stage + place));
        const T* from = next;
#pragma unroll
        for (u32 turn = 0; turn < COUNT; ++turn, from += step)
            start_copy<sizeof(T)>(to + turn * apart * sizeof(T), from,
                                  turn < valid ? sizeof(T) : 0);
        next += stage_step;
    }

    // Reads an element of a stage, so many lines and terms beyond the one at `own`.
    template <u32 N>
    DEVICE void read(const T* own, u32 line, u32 term, f64 (&parts)[PARTS][N], u32 at) const {
        const c64 value = to_c64(own[line * down + term * across]);
        parts[0][at] = value.re;
        if (IS_COMPLEX) parts[PARTS - 1][at] = sign * value.im;
    }
};

template <u32 ROWS, u32 COLS, u32 WARPS_DOWN, u32 WARPS_ACROSS, u32 STAGES>
DEVICE void multiply(const Gemm& call) {
    constexpr u32 THREADS = WARPS_DOWN * WARPS_ACROSS * WARP;
    constexpr u32 DOWN = ROWS / WARPS_DOWN / 16, ACROSS = COLS / WARPS_ACROSS / 8;
    using Left = Stream<ROWS, THREADS>;
    using Right = Stream<COLS, THREADS>;
    extern __shared__ uint4 room[];
    auto stage_at = [](u32 at) {
        return reinterpret_cast<T*>(room) + at * (Left::STAGE + Right::STAGE);
    };
    Place own;
    if (!call.locate(ROWS, COLS, own)) return;
    Left a(own.a, own.top, own.first_term);
    Right b(own.b, own.left, own.first_term);
    u64 unloaded = own.terms;
    auto start = [&](u32 at) {
        const u32 terms = u32(min(unloaded, u64(DEPTH)));
        if (terms > 0) a.start(stage_at(at), terms), b.start(stage_at(at) + Left::STAGE, terms);
        unloaded -= terms;
        end_stage();
    };
#pragma unroll 1
    for (u32 at = 0; at < STAGES; ++at) start(at);

    const u32 warp = threadIdx.x / WARP, line = threadIdx.x % WARP / 4, deep = threadIdx.x % 4;
    const u32 top = warp / WARPS_ACROSS * DOWN * 16, left = warp % WARPS_ACROSS * ACROSS * 8;
    const u32 in_a = (top + line) * a.down + deep * a.across,
              in_b = Left::STAGE + (left + line) * b.down + deep * b.across;
    // A lane's part of eight terms.
    struct Terms {
        f64 lefts[DOWN][PARTS][4], rights[ACROSS][PARTS][2];
    };
    auto read = [&](const T* stage, u32 first) {
        Terms terms;
#pragma unroll
        for (u32 at = 0; at < 2 * ACROSS; ++at)
            b.read(stage + in_b, at / 2 * 8, first + at % 2 * 4, terms.rights[at / 2], at % 2);
#pragma unroll
        for (u32 at = 0; at < 4 * DOWN; ++at)
            a.read(stage + in_a, at / 4 * 16 + at % 2 * 8, first + at % 4 / 2 * 4,
                   terms.lefts[at / 4], at % 4);
        return terms;
    };
    f64 sums[DOWN][ACROSS][PARTS][4] = {};
    auto add = [&](const Terms& terms) {
#pragma unroll
        for (u32 i = 0; i < DOWN; ++i)
#pragma unroll
            for (u32 j = 0; j < ACROSS; ++j) {
                const auto& lefts = terms.lefts[i];
                const auto& rights = terms.rights[j];
                multiply_add(sums[i][j][0], lefts[0], rights[0]);
                if (!IS_COMPLEX) continue;
                const auto& imaginary = rights[PARTS - 1];
                multiply_add(sums[i][j][PARTS - 1], lefts[0], imaginary);
                multiply_add(sums[i][j][0], lefts[PARTS - 1], {-imaginary[0], -imaginary[1]});
                multiply_add(sums[i][j][PARTS - 1], lefts[PARTS - 1], rights[0]);
            }
    };
    await_stages<STAGES - 1>();
    __syncthreads();
    // Terms that are in registers give the cores work as soon as the barrier opens. Only the
    // largest real tile has the registers for two sets.
    constexpr bool READS_AHEAD = DOWN * ACROSS >= 16;
    u32 at = 0;
    Terms earlier;
    if (READS_AHEAD && own.terms > 0) earlier = read(stage_at(0), 0);
#pragma unroll 1
    for (u64 stages = divide_up(own.terms, DEPTH); stages > 0; --stages) {
        if (!READS_AHEAD) add(read(stage_at(at), 0));
        const Terms later = read(stage_at(at), 8);
        if (READS_AHEAD) add(earlier);
        await_stages<STAGES - 2>();
        __syncthreads();
        start(at);
        if (stages > 1) at = at + 1 == STAGES ? 0 : at + 1;
        if (READS_AHEAD) earlier = read(stage_at(at), 0);
        add(later);
    }

    auto pair = [&](u32 i, u32 j) {
        Vector<2> both;
        const auto& piece = sums[i / 2][j];
#pragma unroll
        for (u32 side = 0; side < 2; ++side)
            round_into({piece[0][i % 2 * 2 + side], piece[PARTS - 1][i % 2 * 2 + side]},
                       both.elements[side]);
        return both;
    };
    write_pieces<2 * DOWN, ACROSS>(call, own, call.is_whole(own, ROWS, COLS), top, left, pair);
}

// Each tile's rows and columns, its threads, and its stages. Complex sums take twice the registers,
// so the largest tile has half the columns for them.
EXPORTED u32 LARGE_SIDE = 128, LARGE_THREADS = 256, LARGE_STAGES = 3;
EXPORTED u32 SQUARE_THREADS = 128, STAGES = 3;

KERNEL __launch_bounds__(LARGE_THREADS) tensor_large(Gemm call) {
    multiply<LARGE_SIDE, LARGE_SIDE / PARTS, 2 * PARTS, 4 / PARTS, LARGE_STAGES>(call);
}

KERNEL __launch_bounds__(SQUARE_THREADS, 4 / PARTS) tensor_64(Gemm call) {
    multiply<64, 64, 2, 2, STAGES>(call);
}

KERNEL __launch_bounds__(SQUARE_THREADS) tensor_32(Gemm call) {
    multiply<32, 32, 2, 2, STAGES>(call);
}

KERNEL __launch_bounds__(WARP) tensor_16(Gemm call) { multiply<16, 16, 1, 1, STAGES>(call); }

KERNEL __launch_bounds__(SQUARE_THREADS, 4 / PARTS) tensor_128_by_32(Gemm call) {
    multiply<128, 32, 4, 1, STAGES>(call);
}

KERNEL __launch_bounds__(SQUARE_THREADS) tensor_128_by_16(Gemm call) {
    multiply<128, 16, 4, 1, STAGES>(call);
}
