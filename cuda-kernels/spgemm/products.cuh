// The terms of a row of A·B + D, and the three sizes of row.
//
// A row's *summands* are the rows of B that its entries in A name, and then its row of D. None has
// a column twice, so adding them in turn needs no atomics, and fixes the order of every sum.
#pragma once

#include "matrix.cuh"

// A small row has few summands and terms, and one thread merges them: `merging.cuh`.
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
    DEVICE bool is_narrow() const { return (b.nnz | d.nnz) >> 31 == 0; }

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

    DEVICE Column column(bool from_d, u64 entry) const {
        return __ldg((from_d ? d.columns : b.columns) + entry) - Column(from_d ? d.base : b.base);
    }
};
