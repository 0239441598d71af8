// Validated patterns, at the module's column width.
#pragma once

#include "indices.cuh"

using Column = COLUMN;

// Above every column.
constexpr Column NO_COLUMN = ~Column(0);

struct Range {
    u64 start, end;

    DEVICE u64 length() const { return end - start; }
};

// One of a matrix's diagonals: its first element, and its length.
struct Stripe {
    u64 top, left, len;
};

struct Pattern {
    // Null words if the matrix is absent.
    Indices offsets;
    const Column* columns;
    u64 base, rows, cols, nnz;

    DEVICE bool exists() const { return offsets.words; }

    DEVICE Range row(u64 number) const { return {offsets[number], offsets[number + 1]}; }

    DEVICE Column column(u64 entry) const { return __ldg(columns + entry) - Column(base); }

    // The first of some of a row's entries whose column is at least `wanted`.
    DEVICE u64 lower_bound(Range entries, u64 wanted) const {
        return partition_point(entries.start, entries.end,
                               [&](u64 entry) { return column(entry) < wanted; });
    }

    // A row's entry in a column, or the empty range where it would be.
    DEVICE Range find(u64 number, u64 wanted) const {
        Range entries = row(number);
        u64 at = lower_bound(entries, wanted);
        return {at, at + (at < entries.end && column(at) == wanted)};
    }

    // A row's entries before its diagonal, or after it.
    DEVICE Range beside_diagonal(u64 number, bool before) const {
        Range entries = row(number), diagonal = find(number, number);
        return before ? Range{entries.start, diagonal.start} : Range{diagonal.end, entries.end};
    }
};
