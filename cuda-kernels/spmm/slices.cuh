// A prepared matrix in slices, each of which is one warp's work.
//
// A slice has some rows side by side, with the same number of lanes each, or a piece of one long
// row. In each of its steps, every lane takes one entry or none.
#pragma once

#include "collectives.cuh"

// How a slice stores its columns:
// - RUNS: a base and a mask for each step. The lanes in the mask take the columns from the base on.
// - NEAR: a base for each step, and then each lane's distance from that in 16 bits.
// - FAR: each lane's column.
constexpr u32 RUNS = 0, NEAR = 1, FAR = 2;
constexpr u32 NO_ENTRY = ~0u, NO_DISTANCE = 0xffff;

// A slice's columns start at a whole sector.
EXPORTED u32 WORDS_PER_LINE = 8;

struct alignas(16) Slice {
    // Its first row among the ordered rows, its first step among all, and its columns' first line.
    u32 slot, step, line;
    // A piece has no `rows` of its own.
    u8 steps, lanes_log2, rows, form;

    DEVICE u32 lane() const { return threadIdx.x & ((1u << lanes_log2) - 1); }
    DEVICE u32 own_slot() const { return slot + (threadIdx.x % WARP >> lanes_log2); }
    DEVICE bool has_row() const { return own_slot() - slot < max(u32(rows), 1u); }
    DEVICE u64 first_value() const { return u64(step) * WARP + threadIdx.x % WARP; }
    DEVICE u32 lines_of_bases() const { return u32(divide_up(steps, WORDS_PER_LINE)); }

    DEVICE u32 lines() const {
        return form == RUNS   ? u32(divide_up(2 * steps, WORDS_PER_LINE))
               : form == NEAR ? lines_of_bases() + 2 * steps
                              : 4 * steps;
    }
};

struct Slices {
    Slice* list;
    u64 count;
    // The row in each slot. It is null if the rows keep their order.
    const u32* order;
    // The number of each slot's first slice, or of the next slice if it starts none.
    const u32* firsts;
    u32* words;
    // The most steps of a piece.
    u64 piece_steps;

    DEVICE u32 row(u32 slot) const { return order ? __ldg(order + slot) : slot; }

    DEVICE u32* words_of(Slice slice) const { return words + u64(slice.line) * WORDS_PER_LINE; }

    // This lane's first entry, and where its entries end. The next is a row's lanes further on.
    template <class Offsets>
    DEVICE void find_entries(const Offsets& offsets, Slice slice, u64 number, u64& entry,
                             u64& end) const {
        entry = end = 0;
        if (!slice.has_row()) return;
        const u32 own = row(slice.own_slot());
        entry = offsets[own], end = offsets[own + 1];
        if (slice.rows == 0) {
            entry += (number - firsts[slice.slot]) * piece_steps * WARP;
            end = min(end, entry + piece_steps * WARP);
        }
        entry += slice.lane();
    }
};
