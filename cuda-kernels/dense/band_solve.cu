// x ← A⁻¹·x for a triangular band, in one launch.
// Variants: scalar
//
// Rows are numbered by their turn in the substitution, so the triangle is a lower one. A block
// takes 32 turns by ticket. It works through the columns before them as their unknowns are
// published, with the next elements of A already loaded, and then one warp solves its own triangle.

#include "band.cuh"
#include "totals.cuh"
#include "unknowns.cuh"

EXPORTED u32 SOLVED_TOGETHER = WARP;
// A warp has OWN lines of each square of 32 × 32, and the block waits for so many SQUARES at once.
constexpr u32 WARPS = BLOCK / WARP, OWN = WARP / WARPS, SQUARES = 4;

constexpr Real LEAST_NORMAL = Real(sizeof(Real) == 4 ? 0x1p-126 : 0x1p-1022);

// Solves the block's triangle, given each lane's right-hand side. The whole warp must call.
DEVICE T substitute(const T (&triangle)[WARP][WARP + 1], i64 reach, T pivot, T rest) {
    const u32 lane = threadIdx.x;
    // Every later block waits for this chain, so it multiplies wherever that is accurate.
    const T reciprocal = from_real(1) / pivot;
    const Real size = Real(fabs(to_c64(reciprocal).re) + fabs(to_c64(reciprocal).im));
    const bool divides = __any_sync(ALL_LANES, !(size >= LEAST_NORMAL && isfinite(size)));
#pragma unroll 4
    for (u32 turn = 0; turn < WARP; ++turn) {
        const T entry = triangle[lane][turn],
                own = divides ? rest / pivot : scale(reciprocal, rest);
        const T unknown = from_lane(own, turn);
        if (lane == turn) rest = own;
        if (lane > turn && lane - turn <= reach) rest = mul_add(-entry, unknown, rest);
    }
    return rest;
}

// `unknowns` start with every bit set, and so does the counter of tickets.
KERNEL solve_band(BandMatrix a, u64 is_lower, T* x, T* unknowns, u64* tickets) {
    __shared__ T triangle[WARP][WARP + 1], known[SQUARES * WARP], shares[WARPS][WARP];
    const i64 n = a.band.lines, reach = a.band.high - a.band.low + 1;
    const i64 first = i64(take_ticket(tickets) + 1) * WARP;
    const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const bool by_rows = a.as_rows != UNUSED;
    auto numbered = [&](i64 turn) { return is_lower ? turn : n - 1 - turn; };
    auto row_of = [&](u32 at) { return by_rows ? warp * OWN + at : lane; };
    auto column_of = [&](u32 at) { return by_rows ? lane : warp * OWN + at; };
    // Returns whether the square from column `left` on holds this thread's element.
    auto load = [&](i64 left, u32 at, T& element) {
        const i64 row = first + row_of(at), column = left + column_of(at);
        if (row >= n || column < 0 || column >= row || row - column > reach) return false;
        const i64 line = numbered(by_rows ? row : column), place = numbered(by_rows ? column : row);
        element = a.elements[a.band.offset(line, place)];
        return true;
    };
    const u64 use = by_rows ? a.as_rows : a.as_columns;
    for (u32 at = 0; at < OWN; ++at) {
        T element{};
        load(first, at, element);
        triangle[row_of(at)][column_of(at)] = read_as(use, element);
    }
    const bool has_row = warp == 0 && first + lane < n;
    const T pivot = has_row ? a.on_diagonal(numbered(first + lane)) : from_real(1);
    T rest = has_row ? x[numbered(first + lane)] : T{}, sums[OWN] = {};

    constexpr i64 WIDTH = SQUARES * WARP;
    for (i64 left = first - i64(divide_up(min(first, reach), WIDTH)) * WIDTH; left < first;
         left += WIDTH) {
        T loaded[SQUARES][OWN];
        u32 held = 0;
#pragma unroll
        for (u32 at = 0; at < SQUARES * OWN; ++at)
            held |= u32(load(left + at / OWN * WARP, at % OWN, loaded[at / OWN][at % OWN])) << at;
        // Blocks that are far from their turn wait idly, with one thread.
        if (threadIdx.x == 0 && left + WIDTH < first) doze_until(unknowns + left + WIDTH - 1);
        __syncthreads();
        if (const i64 column = left + threadIdx.x; threadIdx.x < WIDTH && column >= 0) {
            Unknown seen[1];
            await_unknowns({unknowns + column}, 1, seen);
            known[threadIdx.x] = seen[0].value();
        }
        __syncthreads();
#pragma unroll
        for (u32 at = 0; at < SQUARES * OWN; ++at)
            if (held >> at & 1)
                sums[at % OWN] =
                    mul_add(read_as(use, loaded[at / OWN][at % OWN]),
                            known[at / OWN * WARP + column_of(at % OWN)], sums[at % OWN]);
    }

    // A warp of rows adds up across its lanes. A warp of columns has a share of every row.
    T share = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    if (by_rows) share = sum_lanes(total_own(sums), WARP / OWN, OWN);
    shares[warp][lane] = !by_rows || lane / OWN == warp ? share : T{};
    __syncthreads();
    if (warp > 0) return;
#pragma unroll
    for (u32 other = 0; other < WARPS; ++other) rest = rest + -shares[other][lane];
    rest = substitute(triangle, reach, pivot, rest);
    if (!has_row) return;
    Unknown::publish(unknowns + first + lane, rest);
    x[numbered(first + lane)] = rest;
}
