// Checking a pattern, and picking its rows and entries.
// Variants: width

#include "matrix.cuh"

struct RowList {
    u64 first, len;
    Indices order;

    DEVICE u64 operator[](u64 at) const { return order.or_identity(first + at); }
};

KERNEL count_rows(Pattern a, RowList rows, Indices counts) {
    const u64 at = global_thread();
    if (at < rows.len) counts.set(at, a.row(rows[at]).length());
}

KERNEL fill_rows(Pattern a, RowList rows, Indices offsets, u64 nnz, Column* columns,
                 Indices sources) {
    for_each_entry(offsets, rows.len, nnz, [&](bool exists, u64 row, u64 position) {
        if (!exists) return;
        const u64 entry = a.offsets[rows[row]] + position - offsets[row];
        columns[position] = a.column(entry);
        sources.set(position, entry);
    });
}

KERNEL mark_band(Pattern a, i64 lowest, i64 highest, u32* marks) {
    for_each_entry(a.offsets, a.rows, a.nnz, [&](bool exists, u64 row, u64 entry) {
        if (!exists) return;
        const i64 diagonal = u64(a.column(entry)) - row;
        marks[entry] = lowest <= diagonal && diagonal <= highest;
    });
}

// `before` has the running sums of the marks.
KERNEL keep_marked(Pattern a, Indices before, Indices offsets, Column* columns, Indices sources) {
    const u64 at = global_thread();
    if (at <= a.rows) offsets.set(at, before[a.offsets[at]]);
    if (at >= a.nnz || before[at + 1] == before[at]) return;
    columns[before[at]] = a.column(at);
    sources.set(before[at], at);
}

KERNEL find_diagonal(Pattern a, Stripe stripe, Indices sources) {
    const u64 at = global_thread();
    if (at >= stripe.len) return;
    const Range found = a.find(stripe.top + at, stripe.left + at);
    sources.set(at, found.length() ? found.start : SourceCodes{a.nnz}.zero());
}

// Raises `longest` to the length of the longest row, or to its largest value if the arrays are no
// pattern. It reads only within them, whatever they hold.
KERNEL check_pattern(Indices offsets, u64 rows, Indices columns, u64 cols, u64 nnz, u64* longest) {
    constexpr u64 FAULTY = ~u64(0);
    const u64 at = global_thread();
    u64 found = 0;
    if (at == 0 && (offsets[0] != 0 || offsets[rows] != nnz)) found = FAULTY;
    if (at < rows) {
        const u64 start = offsets[at], end = offsets[at + 1];
        found = max(found, start <= end && end <= nnz ? end - start : FAULTY);
    }
    if (at < nnz) {
        const bool descends = at > 0 && columns[at] <= columns[at - 1];
        if (columns[at] >= cols || (descends && offsets[offsets.lower_bound(0, rows, at)] != at))
            found = FAULTY;
    }
    found = reduce_block(found, cub::Max());
    if (threadIdx.x == 0 && found > 0) atomicMax(longest, found);
}
