// Transposing and splicing patterns.
// Variants: width

#include "matrix.cuh"

KERNEL list_rows(Pattern a, Column* rows) {
    for_each_entry(a.offsets, a.rows, a.nnz, [&](bool exists, u64 row, u64 entry) {
        if (exists) rows[entry] = Column(row);
    });
}

// Given the entries sorted by column, writes the transpose's offsets and columns.
KERNEL finish_transpose(Pattern a, const Column* rows, Indices sorted_columns, Indices sources,
                        Indices offsets, Column* columns) {
    u64 at = global_thread();
    if (at <= a.cols) offsets.set(at, sorted_columns.lower_bound(0, a.nnz, at));
    if (at < a.nnz) columns[at] = rows[sources[at]];
}

// Where the entries on one side of the diagonal come from.
struct Side {
    Pattern pattern;
    Indices sources;
    u64 conjugated;

    DEVICE Range entries(u64 row, bool before) const {
        return pattern.exists() ? pattern.beside_diagonal(row, before) : Range{0, 0};
    }
};

struct Splice {
    Pattern own;
    Side before, after;
    u64 unit_diagonal, fills_diagonal;
};

KERNEL count_splice(Splice splice, Indices counts) {
    u64 row = global_thread();
    if (row >= splice.own.rows) return;
    u64 diagonal =
        splice.unit_diagonal || splice.fills_diagonal ? 1 : splice.own.find(row, row).length();
    counts.set(row, splice.before.entries(row, true).length() + diagonal +
                        splice.after.entries(row, false).length());
}

KERNEL fill_splice(Splice splice, Indices offsets, u64 nnz, Column* columns, Indices sources) {
    SourceCodes codes{splice.own.nnz};
    for_each_entry(offsets, splice.own.rows, nnz, [&](bool exists, u64 row, u64 position) {
        if (!exists) return;
        auto copy = [&](const Side& side, u64 entry) {
            columns[position] = side.pattern.column(entry);
            sources.set(position,
                        side.sources.or_identity(entry) + side.conjugated * codes.conjugate());
        };
        u64 from_start = position - offsets[row], to_end = offsets[row + 1] - position;
        Range before = splice.before.entries(row, true), after = splice.after.entries(row, false);
        if (from_start < before.length()) {
            copy(splice.before, before.start + from_start);
        } else if (to_end <= after.length()) {
            copy(splice.after, after.end - to_end);
        } else {
            columns[position] = Column(row);
            const Range stored = splice.own.find(row, row);
            sources.set(position, splice.unit_diagonal ? codes.one()
                                  : stored.length()    ? stored.start
                                                       : codes.zero());
        }
    });
}
