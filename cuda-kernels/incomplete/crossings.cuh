// An incomplete factorisation, entry by entry.
//
// Entry (i, j) needs the entries of row i and of column j that come before both i and j. Those two
// lists are its crossing.
#pragma once

#include "matrix.cuh"

// Items of a crossing's shorter list that a lane takes at once.
constexpr u32 ITEMS = 4;

struct Crossing {
    // Among the entries of A, and of its transpose.
    Range in_row, in_column;

    DEVICE u32 lanes_log2() const {
        const u64 lanes = divide_up(min(in_row.length(), in_column.length()), ITEMS);
        return 31 - __clz(next_power_of_two(u32(min(lanes, u64(WARP)))));
    }
};

// The crossing in each slot, as four arrays end to end.
struct Crossings {
    Indices bounds;
    u64 slots;

    DEVICE Crossing operator[](u64 slot) const {
        auto bound = [&](u32 which) { return bounds.at_once(which * slots + slot); };
        return {{bound(0), bound(1)}, {bound(2), bound(3)}};
    }

    DEVICE void set(u64 slot, Crossing own) const {
        bounds.set(slot, own.in_row.start), bounds.set(slots + slot, own.in_row.end);
        bounds.set(2 * slots + slot, own.in_column.start);
        bounds.set(3 * slots + slot, own.in_column.end);
    }
};
