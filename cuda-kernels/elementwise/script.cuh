// The script of a sum: for each of its entries, whether A has one there, and whether B has.
//
// The entries and the row ends of both operands, in order, are cut into tiles of equal size.
#pragma once

#include "indices.cuh"
#include "loads.cuh"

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

// An array of each operand, from a tile's start on.
template <class Item>
struct Both {
    const Item *a, *b;
};

// An entry's sources, counted from its tile's start.
struct NearSources {
    bool in_a, in_b;
    u32 a, b;

    // A's item, or else B's. So no load has a condition, which would keep it from being in flight
    // with the others.
    template <class Item>
    DEVICE Item first(Both<Item> items) const {
        return load_constant((in_a ? items.a : items.b) + (in_a ? a : b));
    }

    template <class Item>
    DEVICE Item last(Both<Item> items) const {
        return load_constant((in_b ? items.b : items.a) + (in_b ? b : a));
    }
};

struct Script {
    u64 tiles;
    // Where each tile starts, and the last ends.
    Place* places;
    Word* words;
    // Where each tile starts among the entries of the sum.
    Indices starts;

    DEVICE NearSources near_sources(u64 tile, u32 entry) const {
        const Word word = load_constant(words + tile * WORDS_PER_TILE + entry / WARP);
        const u32 bit = 1u << entry % WARP;
        return {bool(word.in_a & bit), bool(word.in_b & bit),
                word.a_before + __popc(word.in_a & (bit - 1)),
                word.b_before + __popc(word.in_b & (bit - 1))};
    }

    DEVICE Sources sources(u64 tile, u32 entry) const {
        const NearSources near = near_sources(tile, entry);
        return {near.in_a, near.in_b, places[tile].a + near.a, places[tile].b + near.b};
    }

    template <class Item>
    DEVICE Both<Item> in_own_tile(const Item* a, const Item* b) const {
        return {a + places[blockIdx.x].a, b + places[blockIdx.x].b};
    }

    // Calls `write(entry, sources, read(sources))` for each entry of this block's tile. A few reads
    // come first, so that they are in flight together.
    template <class Read, class Write>
    DEVICE void follow(Read read, Write write) const {
        constexpr u32 IN_FLIGHT = 4;
        const u64 start = starts[blockIdx.x];
        const u32 count = u32(starts[blockIdx.x + 1] - start);
#pragma unroll 1
        for (u32 first = threadIdx.x / WARP * WARP * IN_FLIGHT + threadIdx.x % WARP; first < count;
             first += IN_FLIGHT * BLOCK) {
            NearSources from[IN_FLIGHT];
            decltype(read(from[0])) items[IN_FLIGHT];
#pragma unroll
            for (u32 turn = 0; turn < IN_FLIGHT; ++turn)
                from[turn] = near_sources(blockIdx.x, min(first + turn * WARP, count - 1));
#pragma unroll
            for (u32 turn = 0; turn < IN_FLIGHT; ++turn) items[turn] = read(from[turn]);
            // Past the end, the last entry is written again.
#pragma unroll
            for (u32 turn = 0; turn < IN_FLIGHT; ++turn)
                write(start + min(first + turn * WARP, count - 1), from[turn], items[turn]);
        }
    }

    // Adds this block's tile's start to the offsets of the rows that end in it.
    DEVICE void complete(const Indices& offsets) const {
        const u64 start = starts[blockIdx.x], last_row = places[blockIdx.x + 1].row;
        for (u64 row = places[blockIdx.x].row + 1 + threadIdx.x; row <= last_row; row += BLOCK)
            offsets.set(row, offsets[row] + start);
    }
};
