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

// Levels count from one.
constexpr Column UNKNOWN_LEVEL = 0;

// Each group of lanes has its row's level but for its link to the group before. Returns the whole
// level, which is unknown if any that it rests on is. `chain` counts the links that lead to it.
DEVICE Column follow_chain(Column level, u32 chain, u32 group_size) {
    for (u32 links = 1; links * group_size < WARP; links *= 2) {
        const Column earlier = __shfl_up_sync(ALL_LANES, level, links * group_size);
        if (links > chain || level == UNKNOWN_LEVEL) continue;
        level = earlier == UNKNOWN_LEVEL ? earlier : max(level, earlier + links);
    }
    return level;
}

// Writes each row's level, counted from one, over zeros. Rows of one warp may depend on each
// other, so no lane ever waits by itself: the warp polls in rounds until all its rows are done.
// Rows that each need the one before, as along a grid's lines, are done in one round.
KERNEL find_levels(System system, u64 group_log2, Column* levels, Findings* findings) {
    constexpr u32 IN_FLIGHT = 4;
    const u32 size = 1u << group_log2, lane = threadIdx.x & (size - 1);
    const u32 first_lane = threadIdx.x % WARP - lane;
    const u32 members = ALL_LANES >> (WARP - size) << first_lane;
    const u64 turn = (take_ticket(&findings->tickets) * BLOCK + threadIdx.x) >> group_log2;
    bool done = turn >= system.pattern.rows;
    const u64 row = done ? 0 : system.row_in_turn(turn), whole = done ? 0 : system.lengths[row];
    auto needed_row = [&](u64 number) { return system.pattern.column(system.entry(row, number)); };
    const bool is_linked =
        first_lane > 0 && whole > 0 && needed_row(whole - 1) == system.row_in_turn(turn - 1);
    const u32 links = __ballot_sync(ALL_LANES, is_linked);
    const u32 chain = __clz(~links << (WARP - first_lane - size)) >> group_log2;
    const u64 length = whole - is_linked;

    Column highest = 0, level = 0;
    for (u64 next = lane; !__all_sync(ALL_LANES, done);) {
        Column seen[IN_FLIGHT];
#pragma unroll
        for (u32 ahead = 0; ahead < IN_FLIGHT; ++ahead) {
            u64 number = next + ahead * size;
            seen[ahead] = number < length ? poll(levels + needed_row(number)) : 0;
        }
#pragma unroll
        for (u32 ahead = 0; ahead < IN_FLIGHT && seen[ahead]; ++ahead) {
            highest = max(highest, seen[ahead]);
            next += size;
        }
        const bool ready = (__ballot_sync(ALL_LANES, next < length) & members) == 0;
        if (!__any_sync(ALL_LANES, ready && !done)) continue;
        highest = reduce_lanes(highest, size, 1, cub::Max());
        level = ready ? highest + 1 : UNKNOWN_LEVEL;
        if (links) level = follow_chain(level, chain, size);
        if (level != UNKNOWN_LEVEL && !done && lane == 0) announce(levels + row, level);
        done |= level != UNKNOWN_LEVEL;
    }
    const u64 last = reduce_lanes(u64(level), WARP, 1, cub::Max());
    if (threadIdx.x % WARP == 0 && last > poll(&findings->levels))
        atomicMax(&findings->levels, last);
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
