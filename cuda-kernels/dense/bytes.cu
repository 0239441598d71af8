// Products of 8-bit integers, whose sums are exact.

#include "base.cuh"

using f64 = double;

EXPORTED u32 BYTES_SIDE = 64;
// So many stages of products of at most 255² fit an `int`.
constexpr u32 STAGED_TERMS = 32, EXACT_STAGES = 1024, OWN = 4, ABREAST = BYTES_SIDE / OWN;

// A factor with a line for each row of C, or column. An element is its byte with the bits of `flip`
// inverted, less `zero`.
struct Bytes {
    const u8* origin;
    u64 down, across, lines, flip, zero;

    DEVICE void stage(int (&to)[STAGED_TERMS][BYTES_SIDE + 1], u64 first_line, u64 first_term,
                      u64 inner) const {
        for (u32 at = threadIdx.x; at < BYTES_SIDE * STAGED_TERMS; at += BLOCK) {
            const u32 line = across == 1 ? at / STAGED_TERMS : at % BYTES_SIDE,
                      term = across == 1 ? at % STAGED_TERMS : at / BYTES_SIDE;
            const bool exists = first_line + line < lines && first_term + term < inner;
            const u8* from = origin + (first_line + line) * down + (first_term + term) * across;
            to[term][line] = exists ? int(*from ^ flip) - int(zero) : 0;
        }
    }
};

struct Integers {
    int* origin;
    u64 down, across;

    DEVICE int& at(u64 row, u64 column) const { return origin[row * down + column * across]; }
};

// C ← α·A·B + β·C + bias, to the nearest `int`. There is no bias if it has no origin.
KERNEL multiply_bytes(f64 alpha, Bytes a, Bytes b, u64 inner, f64 beta, Integers bias, Integers c) {
    __shared__ int lefts[STAGED_TERMS][BYTES_SIDE + 1], rights[STAGED_TERMS][BYTES_SIDE + 1];
    const u32 across = u32(divide_up(b.lines, BYTES_SIDE));
    const u64 top = u64(blockIdx.x / across) * BYTES_SIDE,
              left = u64(blockIdx.x % across) * BYTES_SIDE;
    auto for_each_sum = [&](auto visit) {
#pragma unroll
        for (u32 at = 0; at < OWN * OWN; ++at)
            visit(at, threadIdx.x / ABREAST + at / OWN * ABREAST,
                  threadIdx.x % ABREAST + at % OWN * ABREAST);
    };
    i64 totals[OWN * OWN] = {};
    for (u64 first = 0; first < inner;) {
        int sums[OWN * OWN] = {};
        for (u32 stage = 0; stage < EXACT_STAGES && first < inner; ++stage, first += STAGED_TERMS) {
            __syncthreads();
            a.stage(lefts, top, first, inner), b.stage(rights, left, first, inner);
            __syncthreads();
#pragma unroll 4
            for (u32 term = 0; term < STAGED_TERMS; ++term)
                for_each_sum(
                    [&](u32 at, u32 i, u32 j) { sums[at] += lefts[term][i] * rights[term][j]; });
        }
        for_each_sum([&](u32 at, u32, u32) { totals[at] += sums[at]; });
    }
    for_each_sum([&](u32 at, u32 i, u32 j) {
        if (top + i >= a.lines || left + j >= b.lines) return;
        int& to = c.at(top + i, left + j);
        const f64 sum = alpha * f64(totals[at]) + (beta == 0 ? 0 : beta * to) +
                        (bias.origin ? bias.at(top + i, left + j) : 0);
        to = int(fmin(fmax(rint(sum), -0x1p31), 0x1p31 - 1));
    });
}
