// Dense work element by element: sums of scaled matrices, and small triangular solves.
// Variants: scalar

#include "dense.cuh"
#include "indices.cuh"
#include "rounding.cuh"

struct Summand {
    // With no origin, it is the output.
    Grid grid;
    u64 conjugated;
    Coefficient coefficient;
    // One for each column, in place of the coefficient, or null.
    const T* factors;
    // Otherwise a zero factor leaves its elements unread.
    u64 multiplies_by_zero;

    // Returns whether there is a term.
    DEVICE bool get(u64 row, u64 column, const T* output, T& term) const {
        const T factor = factors ? factors[column] : coefficient.get();
        if (is_zero(factor) && !multiplies_by_zero) return false;
        const T value = grid.origin ? *grid.at(row, column) : *output;
        term = scale(factor, conjugated ? conjugate(value) : value);
        return true;
    }
};

KERNEL combine(Summand first, Summand second, Grid c, u64 rows, u64 cols) {
    const u64 at = global_thread(), length = c.across == 1 ? cols : rows;
    if (at >= rows * cols) return;
    const u64 line = length == 1 ? at : at / length, within = at - line * length;
    const u64 row = c.across == 1 ? line : within, column = c.across == 1 ? within : line;
    T x{}, y{}, *to = c.at(row, column);
    const bool has_x = first.get(row, column, to, x), has_y = second.get(row, column, to, y);
    *to = has_x && has_y ? x + y : has_x ? x : y;
}

// Multiplies or divides each row of C by its scale's real part, unless that is zero.
KERNEL scale_rows(const T* scales, u64 divides, Grid c, u64 rows, u64 cols) {
    const u64 at = global_thread();
    if (at >= rows * cols) return;
    const u64 row = c.across == 1 ? at / cols : at % rows,
              column = c.across == 1 ? at % cols : at / rows;
    const Real by = real_part(scales[row]);
    if (by == 0) return;
    Real* parts = reinterpret_cast<Real*>(c.at(row, column));
    for (u32 part = 0; part < sizeof(T) / sizeof(Real); ++part)
        parts[part] = divides ? parts[part] / by : parts[part] * by;
}

// As `hashed` in `src/ops/dense/cpu/combine.rs`.
KERNEL fill_hashed(u64 first, Grid c, u64 rows, u64 cols) {
    const u64 at = global_thread();
    if (at >= rows * cols) return;
    const u64 row = c.across == 1 ? at / cols : at % rows,
              column = c.across == 1 ? at % cols : at / rows;
    u64 hash = (first + row + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 30) * 0xbf58476d1ce4e5b9;
    hash = (hash ^ hash >> 27) * 0x94d049bb133111eb;
    hash ^= hash >> 31;
    round_into({int(hash >> 32) * 0x1p-31, int(hash) * 0x1p-31}, *c.at(row, column));
}

// Adds the packed rows of `from` to those `rows` of C, which are distinct.
KERNEL add_rows(const T* from, Indices rows, Grid c, u64 cols, u64 len) {
    const u64 at = global_thread();
    if (at >= len) return;
    T* to = c.at(rows[at / cols], at % cols);
    *to = *to + from[at];
}

EXPORTED u32 SMALL_SOLVE = 32, SOLVE_THREADS = 64;

// X ← A⁻¹·X for at most SMALL_SOLVE rows, with a thread for each column. They pass through shared
// memory, so that either layout is read and written coalesced.
KERNEL solve_small(Grid a, u64 conjugated, u64 lower, u64 unit_diagonal, Grid x, u64 rows,
                   u64 cols) {
    __shared__ T strip[SMALL_SOLVE][SOLVE_THREADS + 1];
    const u64 first = u64(blockIdx.x) * SOLVE_THREADS;
    const u32 n = u32(rows), width = u32(min(cols - first, u64(SOLVE_THREADS)));
    auto for_each_element = [&](auto visit) {
#pragma unroll 8
        for (u32 at = threadIdx.x; at < n * width; at += SOLVE_THREADS) {
            const u32 row = x.across == 1 ? at / width : at % n,
                      column = x.across == 1 ? at % width : at / n;
            visit(strip[row][column], *x.at(row, first + column));
        }
    };
    auto element = [&](u32 row, u32 column) {
        return conjugated ? conjugate(*a.at(row, column)) : *a.at(row, column);
    };
    auto row_in_turn = [&](u32 turn) { return lower ? turn : n - 1 - turn; };

    for_each_element([](T& staged, const T& stored) { staged = stored; });
    __syncthreads();
    for (u32 turn = 0; turn < n && threadIdx.x < width; ++turn) {
        const u32 row = row_in_turn(turn);
        T rest = strip[row][threadIdx.x];
        for (u32 earlier = 0; earlier < turn; ++earlier)
            rest = mul_add(-element(row, row_in_turn(earlier)),
                           strip[row_in_turn(earlier)][threadIdx.x], rest);
        strip[row][threadIdx.x] = unit_diagonal ? rest : rest / element(row, row);
    }
    __syncthreads();
    for_each_element([](const T& staged, T& stored) { stored = staged; });
}
