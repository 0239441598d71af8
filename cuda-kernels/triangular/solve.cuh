// The operands of a triangular solve.
#pragma once

#include "blocks.cuh"
#include "dense.cuh"
#include "matrix.cuh"
#include "unknowns.cuh"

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
    // Every bit is set at first, so a ticket is one more than the counter was.
    u64* tickets;
    // X, or a packed row-major copy of it, for the warps to wait on. Every bit is set at first.
    T* unknowns;

    DEVICE T* unknown(u64 row, u64 column) const { return unknowns + row * cols + column; }

    DEVICE void finish(u64 row, u64 column, T value) const {
        Unknown::publish(unknown(row, column), value);
        if (x.origin != unknowns) *x.at(row, column) = value;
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
