// The terms of a row of A·B + D, and the four sizes of row.
//
// A row's *summands* are the rows of B that its entries in A name, and then its row of D. None has
// a column twice, so adding them in turn needs no atomics, and fixes the order of every sum.
#pragma once

#include "loads.cuh"
#include "matrix.cuh"

// A small row has few summands and terms, and one thread merges them: `merging.cuh`.
// A modest row has a few hundred terms at most, and a warp sorts them: `expanding.cuh`.
// A medium row has at most MEDIUM columns, and a warp walks it: `walks.cuh`.
// A large row is walked by a block, and its values are summed in pieces of PIECE.
EXPORTED u32 MEDIUM = 512;
constexpr u32 PIECE = 3072;

// The columns [low, high) that matter, if not all do.
struct Window {
    bool limited;
    u64 low, high;
};

struct Terms {
    Pattern a, b, d;

    DEVICE u64 summands_end(Range factors) const { return factors.end + d.exists(); }

    // Threads and warps number the entries of B and D in 32 bits, with room to step past the last.
    // They also keep columns in B's base, and need NO_COLUMN to be above those.
    DEVICE bool is_narrow() const {
        return (b.nnz | d.nnz) >> 31 == 0 && b.cols <= NO_COLUMN - b.base;
    }

    // Where the row of B starts and ends that an entry of A names, if the terms are narrow.
    DEVICE uint2 narrow_summand(Column stored) const {
        const Column row = stored - Column(a.base);
        return {b.offsets.low_word(row), b.offsets.low_word(row + u64(1))};
    }

    DEVICE bool is_large(u64 columns) const { return columns > MEDIUM || !is_narrow(); }

    // The entries, in B or D, of the summand at position `factor`.
    DEVICE Range summand(u64 row, Range factors, u64 factor, Window window) const {
        if (factor >= summands_end(factors)) return {0, 0};
        auto within = [&](const Pattern& pattern, u64 number) {
            Range entries = pattern.row(number);
            if (!window.limited) return entries;
            return Range{pattern.lower_bound(entries, window.low),
                         pattern.lower_bound(entries, window.high)};
        };
        return factor < factors.end ? within(b, a.column(factor)) : within(d, row);
    }

    // With its base. Loads of these are in flight together until one is used.
    DEVICE Column stored_column(bool from_d, u64 entry) const {
        return (from_d ? d.columns : b.columns)[entry];
    }

    DEVICE Column without_base(bool from_d, Column stored) const {
        return stored - Column(from_d ? d.base : b.base);
    }

    DEVICE Column column(bool from_d, u64 entry) const {
        return without_base(from_d, load_constant((from_d ? d.columns : b.columns) + entry));
    }
};
