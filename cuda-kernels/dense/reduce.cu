// Reducing each column of a dense matrix in double precision, in one launch.
// Variants: scalar
//
// Several blocks share a panel of columns, and whichever finishes last joins their results in
// order.

#include "dense.cuh"
#include "flags.cuh"
#include "loads.cuh"
#include "rounding.cuh"

struct Reduce {
    Grid x;
    u64 x_conjugated;
    Grid y;
    u64 y_conjugated, rows, cols;
    // A panel's columns, as a power of two, and its blocks.
    u64 across_log2, splits;
    // One for each block and column of its panel.
    c64* parts;
    // For each panel, how many of its blocks are done. Zero at first.
    u64* arrivals;
    c64* totals;
    // Null if they are not wanted in T too.
    Grid rounded;
};

// `term(row, column)` gives an element's share. Joining zero to a share must change nothing.
template <class Term, class Join>
DEVICE void reduce(const Reduce& call, Term term, Join join) {
    __shared__ c64 shares[BLOCK];
    const u32 across = 1u << call.across_log2, down = BLOCK / across;
    const u32 lane = threadIdx.x % across, line = threadIdx.x / across;
    const u64 panel = blockIdx.x / u32(call.splits), split = blockIdx.x % u32(call.splits);
    const u64 column = panel * across + lane;
    // The first line's threads get the result.
    auto join_lines = [&](c64 own) {
        shares[threadIdx.x] = own;
        for (u32 half = BLOCK / 2; half >= across; half /= 2) {
            __syncthreads();
            if (threadIdx.x < half)
                shares[threadIdx.x] = own = join(own, shares[threadIdx.x + half]);
        }
        return own;
    };

    c64 own{};
    if (column < call.cols) {
#pragma unroll 8
        for (u64 row = split * down + line; row < call.rows; row += call.splits * down)
            own = join(own, term(row, column));
    }
    own = join_lines(own);
    c64* parts = call.parts + panel * call.splits * across + lane;
    if (line == 0) parts[split * across] = own;
    if (!arrives_last(call.arrivals + panel, call.splits)) return;

    own = {};
    for (u64 other = line; other < call.splits; other += down)
        own = join(own, parts[other * across]);
    own = join_lines(own);
    if (line > 0 || column >= call.cols) return;
    call.totals[column] = own;
    if (call.rounded.origin) round_into(own, *call.rounded.at(column, 0));
}

template <class Term>
DEVICE void sum(const Reduce& call, Term term) {
    reduce(call, term, [](c64 a, c64 b) { return a + b; });
}

DEVICE f64 size_of(T value, f64 scale = 1) {
    return fabs(scale * to_c64(value).re) + fabs(scale * to_c64(value).im);
}

KERNEL sum_elements(Reduce call) {
    sum(call, [&](u64 row, u64 column) { return to_c64(*call.x.at(row, column)); });
}

KERNEL sum_products(Reduce call) {
    sum(call, [&](u64 row, u64 column) {
        const c64 x = to_c64(*call.x.at(row, column)), y = to_c64(*call.y.at(row, column));
        if (!IS_COMPLEX) return c64{x.re * y.re, 0};
        return (call.x_conjugated ? conjugate(x) : x) * (call.y_conjugated ? conjugate(y) : y);
    });
}

KERNEL sum_squares(Reduce call, f64 scale) {
    sum(call, [&](u64 row, u64 column) {
        const c64 x = to_c64(*call.x.at(row, column));
        const f64 re = scale * x.re, im = scale * x.im;
        return c64{IS_COMPLEX ? re * re + im * im : re * re, 0};
    });
}

KERNEL sum_sizes(Reduce call) {
    sum(call, [&](u64 row, u64 column) { return c64{size_of(*call.x.at(row, column)), 0}; });
}

// As `reversed_size` in `src/ops/dense/contract.rs`.
DEVICE f64 reversed(f64 size) {
    return isnan(size) ? size
                       : from_bits<f64>(from_bits<u64>(f64(INFINITY)) - from_bits<u64>(size));
}

// A share is a size and its row. NaN is above infinity, and the lower row wins a tie.
KERNEL find_largest(Reduce call, f64 scale, u64 reverses) {
    auto beats = [](f64 a, f64 b) { return a > b || (isnan(a) && !isnan(b)); };
    reduce(
        call,
        [&](u64 row, u64 column) {
            const f64 size = size_of(*call.x.at(row, column), scale);
            return c64{reverses ? reversed(size) : size, f64(row)};
        },
        [&](c64 a, c64 b) {
            return beats(b.re, a.re) || (!beats(a.re, b.re) && b.im < a.im) ? b : a;
        });
}
