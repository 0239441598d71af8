// Summaries of a matrix and of its rows.
// Variants: scalar width

#include "matrix.cuh"
#include "rounding.cuh"
#include "scalar.cuh"

EXPORTED u32 SUM = 0, COUNT = 1, MAX = 2, MIN = 3, NORM_1 = 4, NORM_2 = 5, NORM_INFINITY = 6;

// NaN if either part is.
DEVICE f64 magnitude(c64 value) {
    if (!IS_COMPLEX) return fabs(value.re);
    return isnan(value.re) ? value.re : isnan(value.im) ? value.im : hypot(value.re, value.im);
}

DEVICE f64 larger(f64 a, f64 b) { return a > b || isnan(a) ? a : b; }

// A group of lanes takes each row.
KERNEL reduce_rows(Pattern a, const T* values, u64 how, u64 lanes, T* results) {
    const u64 row = global_thread() / lanes, lane = threadIdx.x % lanes;
    const Range entries = row < a.rows ? a.row(row) : Range{0, 0};
    const bool compares = how == MAX || how == MIN || how == NORM_INFINITY;
    const bool is_full = entries.length() > 0 && entries.length() == a.cols;
    const f64 sign = how == MIN ? -1 : 1;
    auto join = [&](f64 all, f64 one) { return compares ? larger(all, one) : all + one; };

    // The result's parts, or the sums of squares as they are, enlarged and shrunk.
    f64 words[3] = {compares && is_full ? -INFINITY : sign * 0, 0, 0};
    for (u64 entry = entries.start + lane; entry < entries.end && how != COUNT; entry += lanes) {
        const c64 value = to_c64(values[entry]);
        const f64 share = how <= MIN ? sign * value.re : magnitude(value);
        words[0] = join(words[0], how == NORM_2 ? share * share : share);
        if (how == SUM) words[1] += value.im;
        if (how == NORM_2) {
            words[1] = fma(share * 0x1p600, share * 0x1p600, words[1]);
            words[2] = fma(share * 0x1p-600, share * 0x1p-600, words[2]);
        }
    }
#pragma unroll
    for (f64& word : words) word = reduce_lanes(word, u32(lanes), 1, join);
    if (row >= a.rows || lane > 0) return;

    c64 result{sign * words[0], how == SUM ? words[1] : 0};
    if (how == COUNT) result.re = f64(entries.length());
    if (how == NORM_2)
        result.re = words[0] <= 0x1p-900 ? sqrt(words[1]) * 0x1p-600
                    : isinf(words[0])    ? sqrt(words[2]) * 0x1p600
                                         : sqrt(words[0]);
    round_into(result, results[row]);
}

// Sets `differs` if an entry is further than `tolerance` from its mirror image.
KERNEL compare_mirrored(Pattern a, const T* values, u64 conjugates, f64 tolerance, u64* differs) {
    for_each_entry(a.offsets, a.rows, a.nnz, [&](bool exists, u64 row, u64 entry) {
        if (!exists) return;
        const Range found = a.find(a.column(entry), row);
        const T other = found.length() ? values[found.start] : T{};
        const T image = conjugates ? conjugate(other) : other;
        const c64 left = to_c64(values[entry]), right = to_c64(image);
        if (left.re == right.re && left.im == right.im) return;
        if (!(magnitude(to_c64(values[entry] + -image)) <= tolerance) && !*differs)
            atomicMax(differs, 1ull);
    });
}
