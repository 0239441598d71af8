// Changing a matrix's values in place.
// Variants: scalar width

#include "dense.cuh"
#include "matrix.cuh"
#include "rounding.cuh"

// Sums each run of values in order, in double precision. No run is empty.
KERNEL assemble(const u64* sources, const u64* ends, u64 nnz, const T* values, T* sums) {
    const u64 entry = global_thread();
    if (entry >= nnz) return;
    u64 at = entry == 0 ? 0 : ends[entry - 1];
    c64 sum = to_c64(values[sources[at]]);
    while (++at < ends[entry]) sum = sum + to_c64(values[sources[at]]);
    round_into(sum, sums[entry]);
}

// `fixed` is null for all rows. `lacks` becomes one if an entry is not stored.
KERNEL set_diagonal(Pattern a, T* values, Stripe stripe, const T* diagonal, u64 step,
                    const u8* fixed, u64* lacks) {
    const u64 at = global_thread();
    if (at >= stripe.len || (fixed && !fixed[stripe.top + at])) return;
    const Range found = a.find(stripe.top + at, stripe.left + at);
    if (found.length()) values[found.start] = diagonal[at * step];
    else atomicMax(lacks, 1ull);
}

// A thread for each element of B.
KERNEL move_to_sides(Pattern a, const T* values, const u8* fixed, Coefficient diagonal, Grid x,
                     u64 conjugated, Grid b, u64 cols) {
    const u64 row = global_thread() / cols, side = global_thread() % cols;
    if (row >= a.rows) return;
    auto known = [&](u64 at) { return conjugated ? conjugate(*x.at(at, side)) : *x.at(at, side); };
    if (fixed[row]) {
        *b.at(row, side) = scale(diagonal.value(), known(row));
        return;
    }
    for (Range own = a.row(row); own.length(); ++own.start)
        if (const u64 column = a.column(own.start); fixed[column])
            *b.at(row, side) = *b.at(row, side) + -(values[own.start] * known(column));
}

KERNEL zero_lines(Pattern a, T* values, const u8* fixed, u64 columns_too) {
    for_each_entry(a.offsets, a.rows, a.nnz, [&](bool exists, u64 row, u64 entry) {
        if (exists && (fixed[row] || (columns_too && fixed[a.column(entry)]))) values[entry] = T{};
    });
}
