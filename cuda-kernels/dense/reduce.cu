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

// `take(share, x, y, row)` gives a share with one more element, from a later row. Y is read only if
// the elements are PAIRED. Joining zero to a share must change nothing.
template <bool PAIRED, class Take, class Join>
DEVICE void reduce(const Reduce& call, Take take, Join join) {
    constexpr u32 IN_FLIGHT = 64 / sizeof(T) / (PAIRED ? 2 : 1);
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
    const u64 step = call.splits * down, rows = column < call.cols ? call.rows : 0;
    u64 row = split * down + line;
    const T *x = call.x.at(row, column), *y = call.y.at(row, column);
    auto take_next = [&](auto count) {
        T xs[decltype(count)::value], ys[decltype(count)::value] = {};
#pragma unroll
        for (u32 turn = 0; turn < decltype(count)::value; ++turn) {
            xs[turn] = *x, x += step * call.x.down;
            if (PAIRED) ys[turn] = *y, y += step * call.y.down;
        }
#pragma unroll
        for (u32 turn = 0; turn < decltype(count)::value; ++turn, row += step)
            own = take(own, to_c64(xs[turn]), to_c64(ys[turn]), row);
    };
    while (row + (IN_FLIGHT - 1) * step < rows) take_next(Count<IN_FLIGHT>{});
    while (row < rows) take_next(Count<1>{});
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

// `term(x, y)` is complex, or else real.
template <bool PAIRED, class Term>
DEVICE void sum(const Reduce& call, Term term) {
    auto take = [&](c64 all, c64 x, c64 y, u64) {
        if constexpr (sizeof(term(x, y)) == sizeof(c64)) return all + term(x, y);
        else return c64{all.re + term(x, y), 0};
    };
    reduce<PAIRED>(call, take, [](c64 a, c64 b) { return a + b; });
}

DEVICE f64 size_of(c64 value, f64 scale = 1) {
    return IS_COMPLEX ? fabs(scale * value.re) + fabs(scale * value.im) : fabs(value.re);
}

KERNEL sum_elements(Reduce call) {
    sum<false>(call, [](c64 x, c64) { return x; });
}

KERNEL sum_products(Reduce call) {
    sum<true>(call, [&](c64 x, c64 y) {
        if constexpr (!IS_COMPLEX) return x.re * y.re;
        else return (call.x_conjugated ? conjugate(x) : x) * (call.y_conjugated ? conjugate(y) : y);
    });
}

KERNEL sum_squares(Reduce call, f64 scale) {
    sum<false>(call, [&](c64 x, c64) {
        const f64 re = scale * x.re, im = scale * x.im;
        return IS_COMPLEX ? re * re + im * im : re * re;
    });
}

KERNEL sum_sizes(Reduce call) {
    sum<false>(call, [](c64 x, c64) { return size_of(x); });
}

// As `reversed_size` in `src/ops/dense/contract.rs`.
DEVICE f64 reversed(f64 size) {
    return isnan(size) ? size
                       : from_bits<f64>(from_bits<u64>(f64(INFINITY)) - from_bits<u64>(size));
}

// A share is a size and the bits of its row. NaN is above infinity, and the lower row wins a tie.
KERNEL find_largest(Reduce call, f64 scale, u64 reverses) {
    auto beats = [](f64 a, f64 b) { return !(a <= b) && !isnan(b); };
    reduce<false>(
        call,
        [&](c64 best, c64 x, c64, u64 row) {
            const f64 size = reverses ? reversed(size_of(x, scale)) : size_of(x, scale);
            return beats(size, best.re) ? c64{size, from_bits<f64>(row)} : best;
        },
        [&](c64 a, c64 b) {
            const bool is_earlier = from_bits<u64>(b.im) < from_bits<u64>(a.im);
            return beats(b.re, a.re) || (!beats(a.re, b.re) && is_earlier) ? b : a;
        });
}
