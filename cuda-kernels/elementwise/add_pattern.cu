// The pattern of A + B, by merge path: each thread takes the same number of entries and row ends,
// however long the rows are.
// Variants: width

#include "flags.cuh"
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
    for (u32 step = 0; step < STEPS_PER_THREAD; ++step) {
        // Past the tile's last step, its unfinished row has nothing left.
        const bool has_a = a < a_end, has_b = b < b_end, ends_row = !has_a && !has_b && row < rows;
        const Column left = tile.columns[a], right = tile.columns[b];
        const bool in_a = has_a && (!has_b || left <= right) && !is_taken;
        const bool in_b = has_b && (!has_a || right <= left) && !is_taken;
        found.in_a |= u32(in_a) << found.entries, found.in_b |= u32(in_b) << found.entries;
        if (ends_row) found.row_ends |= found.entries << 4 * (row - found.first_row);
        found.entries += in_a || in_b;
        a += in_a, b += has_b && !in_a, row += ends_row, is_taken = in_a && in_b;
        a_end = tile.a_starts[row + 1], b_end = tile.b_starts[row + 1];
    }
    found.rows = row - found.first_row;
    return found;
}

// A warp finds each tile's start, and one more the last tile's end.
KERNEL list_places(Pattern a, Pattern b, Script script) {
    const u64 tile = global_thread() / WARP;
    if (tile > script.tiles) return;
    const Place place = find_place(a, b, tile * (SUM_TILE - 1));
    if (threadIdx.x % WARP == 0) script.places[tile] = place;
}

// A tile's entries: all, those before its first row's end, those before its last row's end, and the
// most between two such ends.
struct alignas(8) Summary {
    u16 entries, head, finished, longest;
};

// Writes each tile's script and summary, and the offsets of its rows' ends counted from its start.
// Unless the places are listed, it finds them too.
KERNEL __launch_bounds__(BLOCK, 6) write_script(Pattern a, Pattern b, Script script, u64 has_places,
                                                Summary* summaries, Indices offsets) {
    __shared__ Place places[2];
    __shared__ u32 longest;
    __shared__ Tile tile;
    __shared__ u32 in_a[WORDS_PER_TILE + 1], in_b[WORDS_PER_TILE + 1];
    if (threadIdx.x <= WORDS_PER_TILE) in_a[threadIdx.x] = in_b[threadIdx.x] = 0;
    if (threadIdx.x == 0) longest = 0;
    if (!has_places) {
        if (const u32 side = threadIdx.x / WARP; side < 2) {
            const Place place = find_place(a, b, u64(blockIdx.x + side) * (SUM_TILE - 1));
            if (threadIdx.x % WARP == 0) places[side] = place;
        }
        __syncthreads();
    }

    const Place* own_places = has_places ? script.places + blockIdx.x : places;
    const Place start = own_places[0], end = own_places[1];
    const u32 rows = u32(end.row - start.row), from_a = u32(end.a - start.a),
              entries = from_a + u32(end.b - start.b);
    if (entries > 0) {
        // Past the end, the last entry again keeps the loads free of conditions.
        const Column *in_a = a.columns + start.a, *in_b = b.columns + start.b - from_a;
        Column loaded[STEPS_PER_THREAD];
#pragma unroll
        for (u32 step = 0; step < STEPS_PER_THREAD; ++step) {
            const u32 at = min(step * BLOCK + threadIdx.x, entries - 1);
            loaded[step] = (at < from_a ? in_a : in_b)[at];
        }
        start_loads();
#pragma unroll
        for (u32 step = 0, at = threadIdx.x; step < STEPS_PER_THREAD; ++step, at += BLOCK)
            tile.columns[at] = loaded[step] - Column(at < from_a ? a.base : b.base);
    }
#pragma unroll 1
    for (u32 row = threadIdx.x + 1; row <= rows; row += BLOCK) {
        const u32 a_start = a.offsets.low_word(start.row + row),
                  b_start = b.offsets.low_word(start.row + row);
        tile.a_starts[row] = u16(a_start - u32(start.a));
        tile.b_starts[row] = u16(b_start - u32(start.b) + from_a);
    }
    if (threadIdx.x == 0) {
        tile.a_starts[0] = 0, tile.a_starts[rows + 1] = tile.b_starts[0] = u16(from_a);
        tile.b_starts[rows + 1] = u16(entries);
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
    // The merge is over, so its starts can make way for the rows' ends.
    u16* ends = tile.a_starts;
#pragma unroll 1
    for (u32 row = 0; row < found.rows; ++row)
        ends[found.first_row + row] = u16(before + (found.row_ends >> 4 * row & 15));
    __syncthreads();
    u32 own_longest = 0;
#pragma unroll 1
    for (u32 row = threadIdx.x; row < rows; row += BLOCK) {
        offsets.set(start.row + row + 1, ends[row]);
        if (row > 0) own_longest = max(own_longest, u32(ends[row] - ends[row - 1]));
    }
    own_longest = reduce_lanes(own_longest, WARP, 1, cub::Max());
    if (threadIdx.x % WARP == 0 && own_longest > 0) atomicMax(&longest, own_longest);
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
    summaries[blockIdx.x] = {u16(count), ends[0], ends[max(rows, 1u) - 1], u16(longest)};
    if (blockIdx.x == 0) offsets.set(0, 0);
    if (has_places) return;
    script.places[blockIdx.x + 1] = end;
    if (blockIdx.x == 0) script.places[0] = start;
}

// A thread for each tile measures the row that ends first in it, whose earlier entries are mostly
// in the tile before. The last block to finish finds where each tile starts, and leaves the number
// of entries and the longest row. The two counters are zero at first, and in the end.
KERNEL total_tiles(Script script, const Summary* summaries, u64* counters, u64* totals) {
    u64 longest = 0;
    if (u64 tile = global_thread(); tile < script.tiles) {
        const u64 row = script.places[tile].row;
        if (row < script.places[tile + 1].row) {
            u64 length = summaries[tile].head;
            longest = summaries[tile].longest;
#pragma unroll 4
            for (bool goes_back = true; goes_back && tile-- > 0;) {
                goes_back = script.places[tile].row == row;
                length += summaries[tile].entries - (goes_back ? 0 : summaries[tile].finished);
            }
            longest = max(longest, length);
        }
    }
    longest = reduce_lanes(longest, WARP, 1, cub::Max());
    if (threadIdx.x % WARP == 0) atomicMax(counters + 1, longest);
    if (!arrives_last(counters, gridDim.x)) return;

    constexpr u32 EACH = 16;
    u64 running = 0;
    for (u64 batch = 0; batch < script.tiles; batch += EACH * BLOCK) {
        const u64 first = batch + threadIdx.x * EACH;
        u32 counts[EACH], own = 0;
#pragma unroll
        for (u32 at = 0; at < EACH; ++at)
            counts[at] = summaries[min(first + at, script.tiles - 1)].entries;
        start_loads();
#pragma unroll
        for (u32 at = 0; at < EACH; ++at) own += first + at < script.tiles ? counts[at] : 0;
        u64 total, start = running + scan_block(own, total);
#pragma unroll
        for (u32 at = 0; at < EACH; start += counts[at++])
            if (first + at < script.tiles) script.starts.set(first + at, start);
        running += total;
    }
    if (threadIdx.x > 0) return;
    script.starts.set(script.tiles, running);
    totals[0] = running, totals[1] = poll(counters + 1), counters[1] = 0;
}

// Writes the columns, and completes the offsets.
KERNEL follow_script(Pattern a, Pattern b, Script script, Indices offsets, Column* columns) {
    const Both<Column> named = script.in_own_tile(a.columns, b.columns);
    script.follow([&](NearSources from) { return from.first(named); },
                  [&](u64 at, NearSources from, Column column) {
                      columns[at] = column - Column(from.in_a ? a.base : b.base);
                  });
    script.complete(offsets);
}
