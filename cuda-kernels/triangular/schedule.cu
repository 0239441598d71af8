// Triangular analysis: each row's level, and the rows as slots in order of level.
// Variants: width

#include "flags.cuh"
#include "matrix.cuh"
#include "tasks.cuh"

struct System {
    Pattern pattern;
    // The stored position of each entry, if the pattern is a transpose.
    Indices sources;
    u64 lower;
    // Each row's number of entries off the diagonal, once `split_rows` has run.
    Column* lengths;

    // The row that plain substitution solves in a given turn, and the reverse.
    DEVICE u64 row_in_turn(u64 turn) const { return lower ? turn : pattern.rows - 1 - turn; }

    // A row's entries, counted from the farthest off the diagonal.
    DEVICE u64 entry(u64 row, u64 number) const {
        return lower ? pattern.offsets[row] + number : pattern.offsets[row + 1] - 1 - number;
    }
};

// All zero at first.
struct Findings {
    // The number of rows from the first without a diagonal entry to the end.
    u64 rows_from_missing;
    u64 levels, tickets;
};

KERNEL split_rows(System system, Indices diagonals, Findings* findings) {
    const Pattern& pattern = system.pattern;
    u64 row = global_thread(), from_missing = 0;
    if (row < pattern.rows) {
        Range diagonal = pattern.find(row, row), entries = pattern.row(row);
        system.lengths[row] =
            system.lower ? diagonal.start - entries.start : entries.end - diagonal.end;
        diagonals.set(row, diagonal.length() ? system.sources.or_identity(diagonal.start)
                                             : SourceCodes{pattern.nnz}.zero());
        if (!diagonal.length()) from_missing = pattern.rows - row;
    }
    from_missing = reduce_block(from_missing, cub::Max());
    if (threadIdx.x == 0 && from_missing) atomicMax(&findings->rows_from_missing, from_missing);
}

// Writes each row's level, counted from one, over zeros. Rows of one warp may depend on each
// other, so no lane ever waits by itself: the warp polls in rounds until all its rows are done.
KERNEL find_levels(System system, u64 group_log2, Column* levels, Findings* findings) {
    constexpr u32 IN_FLIGHT = 4;
    const u32 size = 1u << group_log2, lane = threadIdx.x & (size - 1);
    const u32 members = ALL_LANES >> (WARP - size) << (threadIdx.x % WARP - lane);
    const u64 turn = (take_ticket(&findings->tickets) * BLOCK + threadIdx.x) >> group_log2;
    bool done = turn >= system.pattern.rows;
    const u64 row = done ? 0 : system.row_in_turn(turn), length = done ? 0 : system.lengths[row];

    Column highest = 0;
    for (u64 next = lane; !__all_sync(ALL_LANES, done);) {
        Column seen[IN_FLIGHT];
#pragma unroll
        for (u32 ahead = 0; ahead < IN_FLIGHT; ++ahead) {
            u64 number = next + ahead * size;
            seen[ahead] = number < length
                              ? poll(levels + system.pattern.column(system.entry(row, number)))
                              : 0;
        }
#pragma unroll
        for (u32 ahead = 0; ahead < IN_FLIGHT && seen[ahead]; ++ahead) {
            highest = max(highest, seen[ahead]);
            next += size;
        }
        const bool ready = (__ballot_sync(ALL_LANES, next < length) & members) == 0;
        highest = reduce_lanes(highest, size, 1, cub::Max());
        if (ready && !done && lane == 0) announce(levels + row, Column(highest + 1));
        done |= ready;
    }
    u64 level = reduce_lanes(u64(highest) + 1, WARP, 1, cub::Max());
    if (threadIdx.x % WARP == 0 && level > poll(&findings->levels))
        atomicMax(&findings->levels, level);
}

// Without `levels`, each row gets a level of its own.
KERNEL make_keys(System system, const Column* levels, Indices keys) {
    u64 row = global_thread();
    if (row >= system.pattern.rows) return;
    u64 level = levels ? levels[row] - 1 : system.row_in_turn(row);
    keys.set(row, task_key(level, row_lanes_log2(system.lengths[row])));
}

// Given the rows in order, writes each slot's number of entries.
KERNEL measure_slots(System system, Indices order, Indices lengths) {
    u64 slot = global_thread();
    if (slot < system.pattern.rows) lengths.set(slot, u64(system.lengths[order[slot]]) + 1);
}

KERNEL fill_slots(System system, Indices order, Indices diagonals, Indices offsets, u64 nnz,
                  Column* columns, Indices sources) {
    for_each_entry(offsets, system.pattern.rows, nnz, [&](bool exists, u64 slot, u64 position) {
        if (!exists) return;
        u64 row = order[slot], entry = system.entry(row, position - offsets[slot]);
        bool is_diagonal = position + 1 == offsets[slot + 1];
        columns[position] = is_diagonal ? Column(row) : system.pattern.column(entry);
        sources.set(position, is_diagonal ? diagonals[row] : system.sources.or_identity(entry));
    });
}
