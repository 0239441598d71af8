// Ending a step: its pivots' columns go into the front, and their product leaves the rest of it.
// Variants: scalar

#include "panel.cuh"

// Pivots that are in shared memory at once.
constexpr u32 DEPTH = sizeof(T) > 8 ? PANEL / 2 : PANEL;

// A block for each tile of each side.
KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 2 : 3) subtract_panel(Level level, T* panels) {
    __shared__ alignas(16) T lefts[DEPTH][TILE], rights[DEPTH][TILE];
    const Front front = front_of_block(level, &Record::first_tile);
    const Panel panel(front, panels, front.record.start);
    const Tile tile(front, panel.start);
    const u32 side = blockIdx.y, done = front.record.done, width = done - panel.start;
    if (width == 0 || tile.top >= front.size) return;

    T rests[Tile::DOWN][Tile::ACROSS];
    Tile::for_each([&](u32 down, u32 across) {
        const u32 row = tile.top + Tile::row(down), column = tile.left + Tile::column(across);
        const bool exists = column >= done && column <= row && row < front.size;
        rests[down][across] = exists ? front.column(side, column)[row] : T{};
    });
    for (u32 first = 0; first < width; first += DEPTH) {
        const u32 depth = min(width - first, DEPTH), line = threadIdx.x % TILE;
        const u32 row = tile.top + line, column = tile.left + line;
        __syncthreads();
#pragma unroll
        for (u32 turn = 0; turn < DEPTH * TILE / BLOCK; ++turn) {
            const u32 at = turn * (BLOCK / TILE) + threadIdx.x / TILE, slot = first + at;
            lefts[at][line] = at < depth && row < front.size ? -panel.column(side, slot)[row] : T{};
            rights[at][line] = at < depth && column < front.size
                                   ? front.mirror(panel.factor(front.other(side), column, slot))
                                   : T{};
        }
        __syncthreads();
#pragma unroll 4
        for (u32 at = 0; at < depth; ++at)
            Tile::for_each([&](u32 down, u32 across) {
                rests[down][across] =
                    mul_add(lefts[at][Tile::row(down)], rights[at][Tile::column(across)],
                            rests[down][across]);
            });
    }
    Tile::for_each([&](u32 down, u32 across) {
        const u32 row = tile.top + Tile::row(down), column = tile.left + Tile::column(across);
        if (column >= done && column <= row && row < front.size)
            front.column(side, column)[row] = rests[down][across];
    });

    if (tile.left > panel.start) return;
    for (u32 at = threadIdx.x; at < width * TILE; at += BLOCK) {
        const u32 row = tile.top + at % TILE, slot = at / TILE;
        if (row > panel.start + slot && row < front.size)
            front.pivot_column(side, panel.start + slot)[row] = panel.factor(side, row, slot);
    }
}
