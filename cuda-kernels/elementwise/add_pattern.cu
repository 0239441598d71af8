// The pattern of A + B, by merge path: each thread takes the same number of entries and row ends,
// however long the rows are.
// Variants: width

#include "matrix.cuh"
#include "script.cuh"

// The place after so many steps, or one more if that would part two entries of one column.
// The whole warp must call.
DEVICE Place find_place(const Pattern& a, const Pattern& b, u64 steps) {
    const u64 row = search_together(
        0, a.rows, [&](u64 row) { return a.offsets[row + 1] + b.offsets[row + 1] + row < steps; });
    if (row == a.rows) return {row, a.nnz, b.nnz};
    const Range in_a = a.row(row), in_b = b.row(row);
    const u64 entries = steps - row;
    const u64 next_a = search_together(
        max(in_a.start, entries - min(entries, in_b.end)), min(in_a.end, entries - in_b.start),
        [&](u64 entry) { return a.column(entry) <= b.column(entries - 1 - entry); });
    const u64 next_b = entries - next_a;
    const bool parts =
        next_a > in_a.start && next_b < in_b.end && a.column(next_a - 1) == b.column(next_b);
    return {row, next_a, next_b + parts};
}

// A tile's operands, counted from its start. B's entries are numbered after A's.
struct Tile {
    Column columns[SUM_TILE + 1];
    // Where each row starts, and the last ends.
    u16 a_starts[SUM_TILE + 2], b_starts[SUM_TILE + 2];
};

// What one thread's steps found.
struct Findings {
    u32 in_a, in_b, entries;
    // The rows that ended, with four bits for each that count the entries before its end.
    u32 first_row, rows, row_ends;
};

DEVICE Findings merge_steps(const Tile& tile, u32 rows, u32 all_steps) {
    // Counted so that B's entries add their numbers.
    const u32 skipped = tile.b_starts[0], first = min(threadIdx.x * STEPS_PER_THREAD, all_steps);
    u32 row = partition_point(0u, rows, [&](u32 row) {
        return tile.a_starts[row + 1] + tile.b_starts[row + 1] + row < first + skipped;
    });
    const u32 a_start = tile.a_starts[row], entries = first + skipped - row;
    u32 a_end = tile.a_starts[row + 1], b_end = tile.b_starts[row + 1];
    u32 a = partition_point(
        max(a_start, entries - min(entries, b_end)), min(a_end, entries - tile.b_starts[row]),
        [&](u32 entry) { return tile.columns[entry] <= tile.columns[entries - 1 - entry]; });
    u32 b = entries - a;
    // Of two entries of one column, A's comes first and stands for both.
    bool is_taken = a > a_start && b < b_end && tile.columns[a - 1] == tile.columns[b];

    Findings found{0, 0, 0, row};
#pragma unroll
    for (u32 step = 0; step < STEPS_PER_THREAD && first + step < all_steps; ++step) {
        const Column left = a < a_end ? tile.columns[a] : NO_COLUMN;
        const Column right = b < b_end ? tile.columns[b] : NO_COLUMN;
        if (a == a_end && b == b_end) {
            found.row_ends |= found.entries << 4 * found.rows++;
            ++row, a_end = tile.a_starts[row + 1], b_end = tile.b_starts[row + 1];
            continue;
        }
        found.in_a |= u32(left <= right && !is_taken) << found.entries;
        found.in_b |= u32(right <= left && !is_taken) << found.entries;
        found.entries += !is_taken;
        if (left <= right && !is_taken) ++a, is_taken = left == right;
        else ++b, is_taken = false;
    }
    return found;
}

// Writes each tile's script and count, and the offsets of its rows' ends counted from its start.
KERNEL write_script(Pattern a, Pattern b, Script script, Indices counts, Indices offsets) {
    __shared__ Place places[2];
    __shared__ Tile tile;
    __shared__ u32 in_a[WORDS_PER_TILE + 1], in_b[WORDS_PER_TILE + 1];
    if (const u32 side = threadIdx.x / WARP; side < 2) {
        const Place place = find_place(a, b, u64(blockIdx.x + side) * (SUM_TILE - 1));
        if (threadIdx.x % WARP == 0) places[side] = place;
    }
    if (threadIdx.x <= WORDS_PER_TILE) in_a[threadIdx.x] = in_b[threadIdx.x] = 0;
    __syncthreads();

    const Place start = places[0], end = places[1];
    const u32 rows = u32(end.row - start.row), from_a = u32(end.a - start.a),
              entries = from_a + u32(end.b - start.b);
#pragma unroll
    for (u32 step = 0, at = threadIdx.x; step < STEPS_PER_THREAD; ++step, at += BLOCK)
        if (at < entries)
            tile.columns[at] =
                at < from_a ? a.column(start.a + at) : b.column(start.b + at - from_a);
    for (u32 row = threadIdx.x; row <= rows + 1; row += BLOCK) {
        auto within = [&](const Pattern& pattern, u64 low, u64 high) {
            return row > rows ? high - low : row == 0 ? 0 : pattern.offsets[start.row + row] - low;
        };
        tile.a_starts[row] = u16(within(a, start.a, end.a));
        tile.b_starts[row] = u16(within(b, start.b, end.b) + from_a);
    }
    __syncthreads();

    const Findings found = merge_steps(tile, rows, entries + rows);
    u64 count;
    const u32 before = u32(scan_block(found.entries, count));
    auto record = [&](u32* words, u32 bits) {
        const u64 placed = u64(bits) << before % WARP;
        if (u32(placed)) atomicOr(words + before / WARP, u32(placed));
        if (placed >> WARP) atomicOr(words + before / WARP + 1, u32(placed >> WARP));
    };
    record(in_a, found.in_a), record(in_b, found.in_b);
    for (u32 row = 0; row < found.rows; ++row)
        offsets.set(start.row + found.first_row + row + 1,
                    before + (found.row_ends >> 4 * row & 15));
    __syncthreads();

    if (threadIdx.x >= WARP) return;
    Warp warp;
    for (u32 at = warp.lane, earlier = 0; at - warp.lane < WORDS_PER_TILE; at += WARP) {
        const bool exists = at < WORDS_PER_TILE;
        const u32 own = exists ? __popc(in_a[at]) | __popc(in_b[at]) << 16 : 0;
        const u32 through = earlier + warp.scan(own), both = through - own;
        if (exists)
            script.words[u64(blockIdx.x) * WORDS_PER_TILE + at] = {in_a[at], in_b[at],
                                                                   both & 0xffff, both >> 16};
        earlier = warp.broadcast(through, WARP - 1);
    }
    if (warp.lane > 0) return;
    counts.set(blockIdx.x, count);
    script.places[blockIdx.x + 1] = end;
    if (blockIdx.x == 0) script.places[0] = start, offsets.set(0, 0);
}

// Writes the columns, and completes the offsets.
KERNEL follow_script(Pattern a, Pattern b, Script script, Indices offsets, Column* columns) {
    script.follow(columns, [&](Sources from) {
        return from.in_a ? a.column(from.a) : from.in_b ? b.column(from.b) : 0;
    });
    const u64 start = script.starts[blockIdx.x], last_row = script.places[blockIdx.x + 1].row;
    for (u64 row = script.places[blockIdx.x].row + 1 + threadIdx.x; row <= last_row; row += BLOCK)
        offsets.set(row, offsets[row] + start);
}
