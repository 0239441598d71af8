// Dense work element by element: sums of scaled matrices, and rotations.
// Variants: scalar

#include "dense.cuh"
#include "indices.cuh"
#include "items.cuh"
#include "rounding.cuh"

// Elements that a thread takes where it has their loads in flight together.
EXPORTED u32 ELEMENTS_IN_FLIGHT = 4;

struct Summand {
    // With no origin, it is the output.
    Grid grid;
    u64 conjugated;
    Coefficient coefficient;
    // A column with one for each of the output's, in place of the coefficient, unless it has no
    // origin.
    Grid factors;
    u64 factors_are_conjugated;
    // Otherwise a zero factor leaves its elements unread.
    u64 multiplies_by_zero;

    // Returns whether there is a term.
    DEVICE bool get(u64 row, u64 column, const T* output, T& term) const {
        const T factor = factors.origin ? *factors.at(column, 0) : coefficient.get();
        if (is_zero(factor) && !multiplies_by_zero) return false;
        const T value = grid.origin ? *grid.at(row, column) : *output;
        term = scale(factors_are_conjugated ? conjugate(factor) : factor,
                     conjugated ? conjugate(value) : value);
        return true;
    }
};

// The row and the column of an element, counted in C's order.
DEVICE void locate(u64 at, Grid c, u64 rows, u64 cols, u64& row, u64& column) {
    const u64 length = c.across == 1 ? cols : rows;
    const u64 line = length == 1 ? at : at / length, within = at - line * length;
    row = c.across == 1 ? line : within, column = c.across == 1 ? within : line;
}

KERNEL combine(Summand first, Summand second, Grid c, u64 rows, u64 cols, Items items) {
    u64 at = global_thread(), row, column;
    if (at >= rows * cols * items.count) return;
    if (items.count > 1) {
        const u64 item = at / (rows * cols);
        auto move = [&](Grid& grid, Spacing by) {
            if (grid.origin) grid.origin = by.moved(grid.origin, item);
        };
        move(first.grid, items.first), move(first.factors, items.second);
        move(second.grid, items.second), move(c, items.output);
        at -= item * rows * cols;
    }
    locate(at, c, rows, cols, row, column);
    T x{}, y{}, *to = c.at(row, column);
    const bool has_x = first.get(row, column, to, x), has_y = second.get(row, column, to, y);
    *to = has_x && has_y ? x + y : has_x ? x : y;
}

// A sum in which a zero coefficient has no term.
DEVICE T add_terms(T alpha, T x, T beta, T y) {
    if (is_zero(alpha)) return is_zero(beta) ? T{} : scale(beta, y);
    return is_zero(beta) ? scale(alpha, x) : scale(alpha, x) + scale(beta, y);
}

DEVICE u64 element_in_turn(u32 turn) {
    return (u64(blockIdx.x) * ELEMENTS_IN_FLIGHT + turn) * BLOCK + threadIdx.x;
}

// `combine` for arrays without gaps. One that is null is the output.
KERNEL combine_arrays(Coefficient alpha, const T* x, Coefficient beta, const T* y, T* c, u64 len) {
    T xs[ELEMENTS_IN_FLIGHT] = {}, ys[ELEMENTS_IN_FLIGHT] = {};
#pragma unroll
    for (u32 turn = 0; turn < ELEMENTS_IN_FLIGHT; ++turn) {
        const u64 at = element_in_turn(turn);
        if (at < len && !is_zero(alpha.value())) xs[turn] = (x ? x : c)[at];
        if (at < len && !is_zero(beta.value())) ys[turn] = (y ? y : c)[at];
    }
#pragma unroll
    for (u32 turn = 0; turn < ELEMENTS_IN_FLIGHT; ++turn)
        if (const u64 at = element_in_turn(turn); at < len)
            c[at] = add_terms(alpha.value(), xs[turn], beta.value(), ys[turn]);
}

// (x, y) ← (xx·x + xy·y, yx·x + yy·y) for each pair of elements.
KERNEL mix(Coefficient xx, Coefficient xy, Coefficient yx, Coefficient yy, Grid x, Grid y, u64 rows,
           u64 cols) {
    T *places[ELEMENTS_IN_FLIGHT][2], old[ELEMENTS_IN_FLIGHT][2];
#pragma unroll
    for (u32 turn = 0; turn < ELEMENTS_IN_FLIGHT; ++turn) {
        u64 row, column;
        locate(element_in_turn(turn), x, rows, cols, row, column);
        places[turn][0] = x.at(row, column), places[turn][1] = y.at(row, column);
    }
#pragma unroll
    for (u32 turn = 0; turn < ELEMENTS_IN_FLIGHT; ++turn)
        if (element_in_turn(turn) < rows * cols)
            old[turn][0] = *places[turn][0], old[turn][1] = *places[turn][1];
#pragma unroll
    for (u32 turn = 0; turn < ELEMENTS_IN_FLIGHT; ++turn) {
        if (element_in_turn(turn) >= rows * cols) return;
        *places[turn][0] = add_terms(xx.value(), old[turn][0], xy.value(), old[turn][1]);
        *places[turn][1] = add_terms(yx.value(), old[turn][0], yy.value(), old[turn][1]);
    }
}

// Multiplies or divides each row of C by its scale's real part, unless that is zero.
KERNEL scale_rows(const T* scales, u64 divides, Grid c, u64 rows, u64 cols) {
    const u64 at = global_thread();
    if (at >= rows * cols) return;
    u64 row, column;
    locate(at, c, rows, cols, row, column);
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
    u64 row, column;
    locate(at, c, rows, cols, row, column);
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
