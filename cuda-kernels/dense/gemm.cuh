// What the kernels of dense × dense share.
//
// A block takes a tile of one item's C. If C is small, its long sums are split among blocks, and a
// second launch adds their parts in order.
#pragma once

#include "dense.cuh"
#include "items.cuh"

// A factor with a line for each row of C, or column, and the terms across.
struct Factor {
    Grid grid;
    u64 conjugated, lines;
};

// Where a block's work lies.
struct Place {
    u64 top, left, first_term, terms;
    Factor a, b;
    T* c;
};

struct Sums {
    T* origin;
    u64 down, across;
};

struct Gemm {
    Coefficient alpha;
    Factor a, b;
    u64 inner;
    Coefficient beta;
    Sums c;
    Items items;
    u64 only_lower, only_upper, has_real_diagonal;
    // So many for each element of C, unless that is one. A batch has one.
    T* parts;
    // Each has `share` of the terms.
    u64 part_count, share;

    // Returns whether any of this block's tile is wanted.
    DEVICE bool locate(u32 rows, u32 cols, Place& own) const {
        const u32 across = u32(divide_up(b.lines, cols));
        const u32 tiles = u32(divide_up(a.lines, rows)) * across;
        const u32 item = blockIdx.x / tiles, tile = blockIdx.x - item * tiles;
        own.top = u64(tile / across) * rows, own.left = u64(tile % across) * cols;
        own.first_term = min(blockIdx.y * share, inner);
        own.terms = min(share, inner - own.first_term);
        own.a = a, own.b = b, own.c = items.output.moved(c.origin, item);
        own.a.grid.origin = items.first.moved(a.grid.origin, item);
        own.b.grid.origin = items.second.moved(b.grid.origin, item);
        return !(only_lower && own.left >= own.top + rows) &&
               !(only_upper && own.top >= own.left + cols);
    }

    DEVICE bool wants(u64 row, u64 column) const {
        return row < a.lines && column < b.lines && !(only_lower && column > row) &&
               !(only_upper && column < row);
    }

    // Whether all of a tile is wanted, and goes straight to C.
    DEVICE bool is_whole(const Place& own, u32 rows, u32 cols) const {
        return own.top + rows <= a.lines && own.left + cols <= b.lines && gridDim.y == 1 &&
               !(only_lower && own.left + cols > own.top) &&
               !(only_upper && own.top + rows > own.left);
    }

    DEVICE T blended(T sum, const T* old) const {
        const T scaled = scale(alpha.value(), sum);
        return is_zero(beta.value()) ? scaled : scaled + scale(beta.value(), *old);
    }

    DEVICE void write(T sum, T* corner, u64 row, u64 column) const {
        T* to = corner + row * c.down + column * c.across;
        const T result = blended(sum, to);
        *to = has_real_diagonal && row == column ? from_real(real_part(result)) : result;
    }

    // For an element of a tile that is not whole.
    DEVICE void write_if_wanted(T sum, T* corner, u64 row, u64 column) const {
        if (!wants(row, column)) return;
        if (gridDim.y == 1) write(sum, corner, row, column);
        else parts[(row * b.lines + column) * gridDim.y + blockIdx.y] = sum;
    }
};
