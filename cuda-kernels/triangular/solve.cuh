// The operands of a triangular solve.
#pragma once

#include "blocks.cuh"
#include "dense.cuh"
#include "matrix.cuh"
#include "unknowns.cuh"

EXPORTED u32 COUNTER_BYTES = 128;

struct Solve {
    Coefficient alpha;
    Indices tasks;
    // For each task, a row that is solved a little before it can start, or its own first row.
    const Column* gates;
    u64 task_count;
    Indices offsets;
    const Column* columns;
    const T* values;
    u64 unit_diagonal;
    // B may be X.
    Grid b;
    u64 b_conjugated;
    Grid x;
    u64 cols;
    // A counter of tickets on a cache line of its own, and then a row-major copy of X for the warps
    // to wait on. Every bit is set at first, so a ticket is one more than the counter was.
    u64* tickets;

    DEVICE T* unknown(u64 row, u64 column) const {
        return reinterpret_cast<T*>(tickets + COUNTER_BYTES / 8) + row * cols + column;
    }
};

struct BlockSolve {
    Geometry geometry;
    u64 lower;
    // `Schedule::diagonals`, which tells whether a diagonal block is stored.
    Indices diagonals;
    u64 missing;
    // A warp's lanes, from the low bits up: columns, the block's rows, and the rest along the
    // blocks.
    u64 across_log2, down_log2;
};
