// Forming a level's fronts from their children's updates and the entries of the matrix.
// Variants: scalar

#include "front.cuh"

// A block for each tile of each side. It takes the children in order, so the sums never vary.
KERNEL __launch_bounds__(BLOCK, 3) add_children(Level level, Level below, Tree tree) {
    const Front front = front_of_block(level, &Record::first_tile);
    const Tile tile(front, 0);
    const u32 side = blockIdx.y;
    Tile::for_each([&](u32 down, u32 across) {
        const u32 row = tile.top + Tile::row(down), column = tile.left + Tile::column(across);
        if (column <= row && row < front.size) front.column(side, column)[row] = T{};
    });

    u32 put_off = 0;
    for (u32 next = front.record.first_child; next != NONE;) {
        const Front child{below, below.records[next]};
        const u32 done = child.record.done;
        auto place = [&](u32 row) { return front.place_of(tree, child, row, put_off); };
        // The places ascend, so four searches find the child's part of the tile.
        const u32 edge = (threadIdx.x & 2 ? tile.left : tile.top) + (threadIdx.x & 1) * TILE;
        const u32 found =
            partition_point(done, child.size, [&](u32 row) { return place(row) < edge; });
        const u32 top = from_lane(found, 0), bottom = from_lane(found, 1),
                  left = from_lane(found, 2), right = from_lane(found, 3);
        __syncthreads();

        // A few loads go out together, which stores between them would prevent.
        constexpr u32 FEW = 2 * Tile::DOWN;
#pragma unroll 1
        for (u32 first = left + threadIdx.x / WARP * 2; first < right; first += BLOCK / WARP * 2) {
            T *targets[FEW] = {}, sums[FEW];
#pragma unroll
            for (u32 at = 0; at < FEW; ++at) {
                const u32 row = top + Tile::row(at % Tile::DOWN), column = first + at / Tile::DOWN;
                if (row >= bottom || column >= right || column > row) continue;
                targets[at] = front.column(side, place(column)) + place(row);
                sums[at] = *targets[at] + child.column(side, column)[row];
            }
#pragma unroll
            for (u32 at = 0; at < FEW; ++at)
                if (targets[at]) *targets[at] = sums[at];
        }
        if (tile.top == 0)
            for (u32 row = done + threadIdx.x; row < child.candidates; row += BLOCK)
                front.names(side)[place(row)] = child.names(side)[row];
        put_off += child.candidates - done, next = child.record.next_sibling;
    }
}

// A block for each strip. It also names the planned rows.
KERNEL add_entries(Level level, Tree tree, const T* values) {
    const Front front = front_of_block(level, &Record::first_strip);
    const Record own = front.record;
    const u32 thread = u32(blockIdx.x - own.first_strip) * STRIP + threadIdx.x;
    const u32 threads = u32(divide_up(front.size, STRIP)) * STRIP, put_off = front.put_off();
    if (put_off + thread < front.size)
        for (u32 side = 0; side < front.sides; ++side)
            front.names(side)[put_off + thread] =
                thread < own.pivots ? own.first_pivot + thread
                                    : tree.borders[own.border + thread - own.pivots];
    for (u64 at = own.first_entry + thread; at < own.entry_end; at += threads) {
        T& element =
            front.stored(put_off + tree.entries[2 * at], put_off + tree.entries[2 * at + 1]);
        element = element + values[at];
    }
}
