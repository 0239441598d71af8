// Picking rows and entries of a pattern.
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

KERNEL mark_band(Pattern a, long long lowest, long long highest, u32* marks) {
    for_each_entry(a.offsets, a.rows, a.nnz, [&](bool exists, u64 row, u64 entry) {
        if (!exists) return;
        const long long diagonal = u64(a.column(entry)) - row;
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

KERNEL find_diagonal(Pattern a, Indices sources) {
    const u64 row = global_thread();
    if (row >= min(a.rows, a.cols)) return;
    const Range found = a.find(row, row);
    sources.set(row, found.length() ? found.start : SourceCodes{a.nnz}.zero());
}
