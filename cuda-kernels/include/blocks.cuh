// BSR matrices. Blocks may reach past the true shape; that padding is neither read nor written.
#pragma once

#include "base.cuh"

struct Geometry {
    u64 rows, cols, dim;
    // The distances between neighbouring rows of a block, and columns.
    u64 down, across;

    DEVICE u32 height(u64 block_row) const { return u32(min(dim, rows - block_row * dim)); }
    DEVICE u32 width(u64 block_column) const { return u32(min(dim, cols - block_column * dim)); }

    // The position of an element among the values.
    DEVICE u64 at(u64 entry, u32 row, u32 column) const {
        return entry * dim * dim + row * down + column * across;
    }

    // The reverse.
    DEVICE void locate(u64 position, u64& entry, u32& row, u32& column) const {
        entry = position / (dim * dim);
        u64 within = position - entry * dim * dim;
        row = u32(within / down % dim), column = u32(within / across % dim);
    }
};
