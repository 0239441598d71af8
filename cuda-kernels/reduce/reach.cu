// How far a pattern's entries lie from its diagonal.
// Variants: width

#include "matrix.cuh"

// Raises the two words of `reach` to the distances below the diagonal and above it.
KERNEL find_reach(Pattern a, u64* reach) {
    const u64 row = global_thread();
    const Range entries = row < a.rows ? a.row(row) : Range{0, 0};
    const u64 first = entries.length() ? a.column(entries.start) : row;
    const u64 last = entries.length() ? a.column(entries.end - 1) : row;
    const u64 below = reduce_block(row - min(first, row), cub::Max());
    const u64 above = reduce_block(max(last, row) - row, cub::Max());
    if (threadIdx.x == 0) atomicMax(reach, below), atomicMax(reach + 1, above);
}
