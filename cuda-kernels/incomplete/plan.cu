// The order in which a factorisation takes its entries.
// Variants: width
//
// Entry (i, j) has the level of the lesser of i and j, so a level's entries need only earlier ones.

#include "crossings.cuh"
#include "tasks.cuh"

DEVICE Crossing find_crossing(const Pattern& a, const Pattern& transpose, u64 row, u64 entry) {
    const u64 column = a.column(entry), lesser = min(row, column);
    const Range in_row = a.row(row), in_column = transpose.row(column);
    return {{in_row.start, column <= row ? entry : a.lower_bound(in_row, row)},
            {in_column.start, transpose.lower_bound(in_column, lesser)}};
}

// Whether the lists are seen to share no item. Long ones are not looked at.
DEVICE bool has_no_terms(const Pattern& a, const Pattern& transpose, Crossing own) {
    constexpr u32 MOST_SEARCHES = 8;
    auto are_apart = [](const Pattern& walked, Range items, const Pattern& searched, Range rest) {
        if (items.length() > MOST_SEARCHES) return false;
        for (u64 item = items.start; item < items.end; ++item) {
            rest.start = searched.lower_bound(rest, walked.column(item));
            if (rest.length() > 0 && searched.column(rest.start) == walked.column(item))
                return false;
        }
        return true;
    };
    return own.in_row.length() <= own.in_column.length()
               ? are_apart(a, own.in_row, transpose, own.in_column)
               : are_apart(transpose, own.in_column, a, own.in_row);
}

// `levels` count from one. An entry off the diagonal that has no terms is given already: it gets
// the `last_key`, and is added to `given_count`. Also writes each entry's row.
KERNEL key_entries(Pattern a, Pattern transpose, const Column* levels, u64 last_key, Indices keys,
                   Column* rows, bool* is_given, u64* given_count) {
    u64 own_count = 0;
    for_each_entry(a.offsets, a.rows, a.nnz, [&](bool exists, u64 row, u64 entry) {
        if (!exists) return;
        const Crossing own = find_crossing(a, transpose, row, entry);
        const bool is_known = a.column(entry) != row && has_no_terms(a, transpose, own);
        const u64 level = levels[min(Column(row), a.column(entry))] - 1;
        keys.set(entry, is_known ? last_key : task_key(level, own.lanes_log2()));
        rows[entry] = Column(row), is_given[entry] = is_known, own_count += is_known;
    });
    own_count = reduce_block(own_count, cub::Sum());
    if (threadIdx.x == 0) atomicAdd(given_count, own_count);
}

KERNEL list_crossings(Pattern a, Pattern transpose, const Column* rows, Indices entries,
                      Crossings crossings) {
    const u64 slot = global_thread();
    if (slot >= crossings.slots) return;
    crossings.set(slot, find_crossing(a, transpose, rows[entries[slot]], entries[slot]));
}
