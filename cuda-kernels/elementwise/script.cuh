// The script of a sum: for each of its entries, whether A has one there, and whether B has.
//
// The entries and the row ends of both operands, in order, are cut into tiles of equal size.
#pragma once

#include "indices.cuh"

// Odd, so that the threads of a warp start in different banks of shared memory.
constexpr u32 STEPS_PER_THREAD = 7;
EXPORTED u32 SUM_TILE = STEPS_PER_THREAD * BLOCK, WORDS_PER_TILE = SUM_TILE / WARP;

// A row, and the next entry of each operand.
struct Place {
    u64 row, a, b;
};

// The script of 32 entries, and how many entries each operand has before them in the tile.
struct alignas(16) Word {
    u32 in_a, in_b, a_before, b_before;
};

struct Sources {
    bool in_a, in_b;
    u64 a, b;
};

struct Script {
    u64 tiles;
    // Where each tile starts, and the last ends.
    Place* places;
    Word* words;
    // Where each tile starts among the entries of the sum.
    Indices starts;

    DEVICE Sources sources(u64 tile, u32 entry) const {
        const Word word = words[tile * WORDS_PER_TILE + entry / WARP];
        const u32 bit = 1u << entry % WARP;
        return {bool(word.in_a & bit), bool(word.in_b & bit),
                places[tile].a + word.a_before + __popc(word.in_a & (bit - 1)),
                places[tile].b + word.b_before + __popc(word.in_b & (bit - 1))};
    }

    // Stores `read(sources)` for each entry of this block's tile. All reads come first, so that
    // they are in flight together.
    template <class Item, class Read>
    DEVICE void follow(Item* to, Read read) const {
        const u64 start = starts[blockIdx.x];
        const u32 count = u32(starts[blockIdx.x + 1] - start);
        Item items[STEPS_PER_THREAD];
#pragma unroll
        for (u32 step = 0, entry = threadIdx.x; step < STEPS_PER_THREAD; ++step, entry += BLOCK)
            items[step] = read(sources(blockIdx.x, entry));
#pragma unroll
        for (u32 step = 0, entry = threadIdx.x; step < STEPS_PER_THREAD; ++step, entry += BLOCK)
            if (entry < count) to[start + entry] = items[step];
    }
};
