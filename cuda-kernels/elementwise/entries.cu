// Work on each value of a matrix by itself.
// Variants: scalar width

#include "matrix.cuh"
#include "scalar.cuh"

KERNEL mark_above(const T* values, u64 len, f64 tolerance, u32* marks) {
    const u64 at = global_thread();
    if (at >= len) return;
    const c64 value = to_c64(values[at]);
    const f64 size = value.im == 0 ? fabs(value.re) : hypot(value.re, value.im);
    marks[at] = size > tolerance || isnan(value.re) || isnan(value.im);
}

KERNEL scale_entries(Pattern a, T* values, const T* factors, u64 by_rows) {
    for_each_entry(a.offsets, a.rows, a.nnz, [&](bool exists, u64 row, u64 entry) {
        if (exists) values[entry] = scale(factors[by_rows ? row : a.column(entry)], values[entry]);
    });
}
