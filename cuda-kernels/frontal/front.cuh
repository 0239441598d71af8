// The fronts at one depth of a factorisation's tree, which are eliminated side by side.
//
// A front has one side if it is symmetric: its lower triangle. Otherwise the transpose of its upper
// triangle is a second. Each is packed by columns. The columns that may become pivots lie among the
// factors from the start, and the others are the update for the parent.
#pragma once

#include "rounding.cuh"

// The most pivots of a step, the side of a block's square, and the rows of a block's strip.
EXPORTED u32 PANEL = 32, TILE = 64, STRIP = 128;
EXPORTED u32 DEFINITE = 0, HERMITIAN = 1, SYMMETRIC = 2, GENERAL = 3;

constexpr u32 NONE = ~0u;

// `Record` in `src/ops/frontal/cuda/levels.rs` explains the fields.
struct Record {
    u64 border, first_entry, entry_end;
    u64 factor, update, panel, rows, inverse, first_tile, first_strip;
    u32 first_pivot, pivots, later, first_child, next_sibling;
    u32 candidates, start, done, refused, cursor, failures, culprit;
};

struct Level {
    Record* records;
    u64 count, pivoting;
    // What the fronts hand to their parents is updates in a factorisation, and vectors in a solve.
    T *factors, *handed, *inverses;
    u32* names;
};

// For all fronts: the later rows, their places in the parent, and each entry's row and column.
struct Tree {
    const u32 *borders, *places, *entries;
};

struct Front {
    const Level& level;
    Record& record;
    const u32 candidates = record.candidates, size = candidates + record.later;
    const u32 sides = level.pivoting == GENERAL ? 2 : 1;
    const u64 factor_len = before(candidates) + candidates;
    T* const factor = level.factors + record.factor;
    T* const update = level.handed + record.update;
    T* const inverses = level.inverses + 2 * record.inverse;

    // Where row zero of a column would be.
    DEVICE u64 before(u64 column) const { return column * size - column * (column + 1) / 2; }

    DEVICE u32 put_off() const { return candidates - record.pivots; }
    DEVICE u32 other(u32 side) const { return sides - 1 - side; }
    DEVICE u32* names(u32 side) const { return level.names + sides * record.rows + side * size; }

    DEVICE T mirror(T value) const {
        return level.pivoting <= HERMITIAN ? conjugate(value) : value;
    }

    // These are indexed by rows, from the diagonal down.
    DEVICE T* pivot_column(u32 side, u32 at) const {
        return factor + side * factor_len + before(at);
    }

    DEVICE T* column(u32 side, u32 at) const {
        if (at < candidates) return pivot_column(side, at);
        return update + side * (before(size) + size - factor_len) + (before(at) - factor_len);
    }

    // Above the diagonal of a symmetric front, this is the mirror image.
    DEVICE T& stored(u32 row, u32 at) const {
        return row >= at ? column(0, at)[row] : column(sides - 1, row)[at];
    }

    DEVICE T get(u32 row, u32 at) const {
        return row >= at ? stored(row, at) : mirror(stored(row, at));
    }

    // A row of a child's update has this place here. `first` is that of the first one it put off.
    DEVICE u32 place_of(const Tree& tree, const Front& child, u32 row, u32 first) const {
        if (row < child.candidates) return first + row - child.record.done;
        return put_off() + tree.places[child.record.border + row - child.candidates];
    }
};

// The last front whose `first` block is not after this one.
DEVICE Front front_of_block(const Level& level, u64 Record::*first) {
    const u32 after = partition_point(
        1u, u32(level.count), [&](u32 at) { return level.records[at].*first <= blockIdx.x; });
    return {level, level.records[after - 1]};
}

// A block's square of a side, from the row and column `origin` on. A warp has some of its columns.
struct Tile {
    static constexpr u32 DOWN = TILE / WARP, ACROSS = TILE / (BLOCK / WARP);
    u32 top, left;

    DEVICE Tile(const Front& front, u32 origin) {
        const u64 number = blockIdx.x - front.record.first_tile;
        const u64 down = u64((sqrt(8.0 * number + 1) - 1) / 2);
        top = origin + u32(down) * TILE, left = origin + u32(number - down * (down + 1) / 2) * TILE;
    }

    static DEVICE u32 row(u32 down) { return down * WARP + threadIdx.x % WARP; }
    static DEVICE u32 column(u32 across) { return threadIdx.x / WARP * ACROSS + across; }

    template <class Visit>
    static DEVICE void for_each(Visit visit) {
#pragma unroll
        for (u32 across = 0; across < ACROSS; ++across)
#pragma unroll
            for (u32 down = 0; down < DOWN; ++down) visit(down, across);
    }
};
