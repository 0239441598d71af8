// The terms of each entry of A·B, listed for a numeric phase that is to be repeated.
//
// The list is cut, between entries, into tiles of about equal length. Within a tile, 16 bits name a
// term or an entry of A.
#pragma once

#include "base.cuh"

EXPORTED u32 PAIR_BATCH = 8 * BLOCK;

// A tile's first entry of the product, first term, and first entry of A.
struct alignas(16) PairTile {
    u32 entry, term, factor;
};

struct Pairs {
    PairTile* tiles;
    // The low bits of each entry's first term, and then of the number of terms.
    u16* starts;
    // The low bits of each term's entry in A, and its entry in B.
    u16* factors;
    u32* entries;
};

// A number, from its low bits and a `base` that it exceeds by less than 2¹⁶.
DEVICE u32 widen(u16 low, u32 base) { return base + u16(low - base); }
