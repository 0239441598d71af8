// x ← A⁻¹·x for a triangular band.
// Variants: scalar
//
// Rows are numbered by their turn in the substitution, so the triangle is a lower one. A block
// takes 32 turns by ticket. It works through the columns before them as their unknowns are
// published, with the next elements of A already loaded. One warp then waits for the last 32, and
// solves its own triangle.

#include "band.cuh"
#include "totals.cuh"
#include "unknowns.cuh"

EXPORTED u32 SOLVED_TOGETHER = WARP;
// A warp has OWN lines of each square of 32 × 32, and the block waits for so many SQUARES at once.
constexpr u32 WARPS = BLOCK / WARP, OWN = WARP / WARPS, SQUARES = 4;

using Square = T[WARP][WARP + 1];

// Stretches of rows that are each solved as if nothing came before. If a stretch has come to agree
// with the one before by the end of their overlap, it is right from there on.
struct Stretches {
    u64 count, stride, overlap;
    // For each, all of its own. They start with every bit set.
    T* unknowns;

    DEVICE T* unknown(u64 stretch, i64 turn) const { return unknowns + stretch * overlap + turn; }
};

// Solves a triangle, given each lane's right-hand side. Its diagonal has the pivots if it DIVIDES,
// and else their reciprocals. The whole warp must call.
template <bool DIVIDES>
DEVICE T substitute(const Square& triangle, u32 reach, T rest) {
    // Every lane solves for a few unknowns by itself, which saves trips between lanes.
    constexpr u32 FEW = 4;
    const u32 lane = threadIdx.x;
    T own{};
#pragma unroll(DIVIDES ? 1 : WARP / FEW)
    for (u32 first = 0; first < WARP; first += FEW) {
        T x[FEW];
#pragma unroll
        for (u32 at = 0; at < FEW; ++at) x[at] = from_lane(rest, first + at);
#pragma unroll
        for (u32 at = 0, turn = first; at < FEW; ++at, ++turn) {
            const T* row = triangle[turn] + first;
#pragma unroll
            for (u32 earlier = 0; earlier < at; ++earlier)
                if (at - earlier <= reach) x[at] = mul_add(-row[earlier], x[earlier], x[at]);
            x[at] = DIVIDES ? x[at] / row[at] : scale(row[at], x[at]);
            if (lane == turn) own = x[at];
            const T less = mul_add(-triangle[lane][turn], x[at], rest);
            if (lane - turn <= reach) rest = less;
        }
    }
    return own;
}

// The 32 turns from `first` on, of a stretch that starts at `origin`.
struct Step {
    const BandMatrix& a;
    const bool is_lower;
    const i64 origin, first;
    // Indexed by turns.
    T* const unknowns;
    const i64 reach = a.band.high - a.band.low + 1;
    const bool by_rows = a.as_rows != UNUSED;
    const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;

    DEVICE i64 numbered(i64 turn) const { return is_lower ? turn : a.band.lines - 1 - turn; }
    DEVICE u32 row_of(u32 at) const { return by_rows ? warp * OWN + at : lane; }
    DEVICE u32 column_of(u32 at) const { return by_rows ? lane : warp * OWN + at; }
    DEVICE T read(T stored) const { return read_as(by_rows ? a.as_rows : a.as_columns, stored); }

    // Loads this thread's elements of some squares from column `left` on, and returns a bit for
    // each that exists. Only the corner's place is worked out in full, which would cost more than a
    // load.
    template <u32 COUNT>
    DEVICE u32 load(i64 left, T (&elements)[COUNT]) const {
        const i64 line = numbered(by_rows ? first : left);
        const T* corner = a.elements + a.band.offset(line, numbered(by_rows ? left : first));
        const i64 slope = a.band.step + a.band.bend * line;
        const int way = is_lower ? 1 : -1, bend = int(a.band.bend);
        auto near = [](i64 far) { return int(min(max(far, -i64(BLOCK)), i64(BLOCK))); };
        const int rows = near(a.band.lines - first), lowest = near(origin - left),
                  diagonal = near(first - left), edge = near(first - reach - left);
        u32 held = 0;
#pragma unroll
        for (u32 at = 0; at < COUNT; ++at) {
            const int row = row_of(at % OWN), column = at / OWN * WARP + column_of(at % OWN);
            const bool holds = (row < rows) & (column >= lowest) & (column - row >= edge) &
                               (column - row < diagonal);
            const int lines = way * (by_rows ? row : column),
                      places = way * (by_rows ? column : row);
            const T* from = corner + lines * slope + (bend * (lines * (lines - 1) >> 1) + places);
            elements[at] = holds ? *from : T{};
            held |= u32(holds) << at;
        }
        return held;
    }

    DEVICE T await(i64 column) const {
        Unknown seen[1] = {};
        if (column >= origin) await_unknowns({unknowns + column}, 1, seen);
        return seen[0].value();
    }

    // This warp's share of the lane's row in the columns before `end`. The whole block must call.
    DEVICE T share_before(i64 end) const {
        constexpr i64 WIDTH = SQUARES * WARP;
        __shared__ T known[WIDTH];
        T sums[OWN] = {};
        const i64 columns = max(end - max(origin, first - reach), 0ll);
        for (i64 left = end - i64(divide_up(columns, WIDTH)) * WIDTH; left < end; left += WIDTH) {
            T loaded[SQUARES * OWN];
            const u32 held = load(left, loaded);
            // Blocks that are far from their turn wait idly, with one thread.
            if (threadIdx.x == 0 && left + WIDTH < end) doze_until(unknowns + left + WIDTH - 1);
            __syncthreads();
            if (threadIdx.x < WIDTH) known[threadIdx.x] = await(left + threadIdx.x);
            __syncthreads();
#pragma unroll
            for (u32 at = 0; at < SQUARES * OWN; ++at)
                if (held >> at & 1)
                    sums[at % OWN] =
                        mul_add(read(loaded[at]), known[at / OWN * WARP + column_of(at % OWN)],
                                sums[at % OWN]);
        }
        // A warp of rows adds up across its lanes. A warp of columns has a share of every row.
        if (!by_rows) return (sums[0] + sums[1]) + (sums[2] + sums[3]);
        const T total = sum_lanes(total_own(sums), WARP / OWN, OWN);
        return lane / OWN == warp ? total : T{};
    }

    // Publishes the unknowns, and writes them over the right-hand side if it is to.
    DEVICE void solve(T* x, bool overwrites) const {
        // The last square before the triangle, and the triangle.
        __shared__ Square squares[2];
        __shared__ T shares[WARPS][WARP], latest[WARP];
        T last[2 * OWN];
        load(first - WARP, last);
        const bool has_row = warp == 0 && first + lane < a.band.lines;
        const T pivot = has_row ? a.on_diagonal(numbered(first + lane)) : from_real(1);
        T rest = has_row ? x[numbered(first + lane)] : T{};
#pragma unroll
        for (u32 at = 0; at < 2 * OWN; ++at)
            squares[at / OWN][row_of(at % OWN)][column_of(at % OWN)] = read(last[at]);
        // Every later block waits for this chain, so it multiplies wherever that is accurate.
        const T reciprocal = from_real(1) / pivot;
        const Real size = Real(fabs(to_c64(reciprocal).re) + fabs(to_c64(reciprocal).im));
        const bool divides = __any_sync(ALL_LANES, !is_normal(size));

        shares[warp][lane] = share_before(first - WARP);
        __syncthreads();
        if (warp > 0) return;
#pragma unroll
        for (u32 other = 0; other < WARPS; ++other) rest = rest + -shares[other][lane];
        squares[1][lane][lane] = divides ? pivot : reciprocal;
        const u32 near_reach = u32(min(reach, i64(2 * WARP)));

        latest[lane] = await(first - WARP + lane);
        __syncwarp();
        T sums[4] = {};
#pragma unroll
        for (u32 at = 0; at < WARP; ++at) {
            const T more = mul_add(squares[0][lane][at], latest[at], sums[at % 4]);
            if (lane + WARP - at <= near_reach) sums[at % 4] = more;
        }
        rest = rest + -((sums[0] + sums[1]) + (sums[2] + sums[3]));
        rest = divides ? substitute<true>(squares[1], near_reach, rest)
                       : substitute<false>(squares[1], near_reach, rest);
        if (!has_row) return;
        Unknown::publish(unknowns + first + lane, rest);
        if (overwrites) x[numbered(first + lane)] = rest;
    }
};

// Both start with every bit set.
struct Counters {
    u64 tickets, agreement;
};

constexpr u32 RESIDENT_BLOCKS = sizeof(T) == 4 ? 4 : sizeof(T) == 8 ? 3 : 1;

KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS)
    solve_stretches(BandMatrix a, u64 is_lower, T* x, Stretches stretches, Counters* counters) {
    // The stretches take turns, so that few blocks wait.
    const u32 ticket = u32(take_ticket(&counters->tickets) + 1), count = u32(stretches.count);
    const i64 origin = ticket % count * stretches.stride, first = origin + ticket / count * WARP;
    if (first >= a.band.lines) return;
    Step{a, bool(is_lower), origin, first, stretches.unknown(ticket % count, 0)}.solve(x, false);
}

// A thread for each of the last `reach` rows of each overlap.
KERNEL compare_stretches(Stretches stretches, u64 reach, Counters* counters) {
    const u64 later = global_thread() / reach + 1;
    if (later >= stretches.count) return;
    const i64 turn = later * stretches.stride + stretches.overlap - 1 - global_thread() % reach;
    const Unknown one = Unknown::look(stretches.unknown(later - 1, turn)),
                  other = Unknown::look(stretches.unknown(later, turn));
    if (one.words[0] != other.words[0] ||
        one.words[Unknown::WORDS - 1] != other.words[Unknown::WORDS - 1])
        announce(&counters->agreement, 0ull);
}

// Takes the solution from the stretches, if there are any and they agree. Otherwise it solves the
// whole as one, for which `unknowns` start with every bit set.
KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS)
    solve_band(BandMatrix a, u64 is_lower, T* x, Stretches stretches, Counters* counters,
               T* unknowns) {
    if (stretches.count == 0 || !counters[0].agreement) {
        const i64 first = i64(take_ticket(&counters[1].tickets) + 1) * WARP;
        return Step{a, bool(is_lower), 0, first, unknowns}.solve(x, true);
    }
    const i64 turn = global_thread(), n = a.band.lines;
    if (turn >= n) return;
    const u64 stretch = max(turn - i64(stretches.overlap), 0ll) / stretches.stride;
    x[is_lower ? turn : n - 1 - turn] = *stretches.unknown(stretch, turn);
}
