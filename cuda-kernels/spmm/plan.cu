// What a prepared matrix keeps besides its values.
// Variants: width

#include "matrix.cuh"
#include "tiles.cuh"

// A warp for each cut.
KERNEL list_cuts(Indices offsets, u64 rows, Cut* cuts, u64 len) {
    const u64 tile = global_thread() / WARP;
    if (tile >= len) return;
    const Cut cut = find_cut(offsets, rows, tile);
    if (threadIdx.x % WARP == 0) cuts[tile] = cut;
}

// Adds to `total` the entries whose columns are far from those in their places in the row before.
KERNEL count_jumps(Pattern a, u64* total) {
    constexpr u32 NEARBY = 4;
    const u64 row = global_thread() + 1;
    u64 jumps = 0;
    if (row < a.rows) {
        const Range own = a.row(row), previous = a.row(row - 1);
        for (u64 at = 0; at < own.length(); ++at)
            jumps += at >= previous.length() ||
                     Column(a.column(own.start + at) - a.column(previous.start + at) + NEARBY) >
                         2 * NEARBY;
    }
    jumps = reduce_block(jumps, cub::Sum());
    if (threadIdx.x == 0) atomicAdd(total, jumps);
}
