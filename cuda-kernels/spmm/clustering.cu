// Ordering the rows of a square pattern so that neighbours in its graph come together.
// Variants: width
//
// Some rows are seeds, and every other joins the cluster of the seed that is fewest entries away.

#include "flags.cuh"
#include "listed.cuh"
#include "matrix.cuh"

// A label is the round in which a row joined, and in the low half its seed.
constexpr u64 UNLABELLED = ~0ull;

KERNEL sow_seeds(u64 rows, u64 cluster_rows, u64* labels) {
    const u64 row = global_thread();
    u64 hash = (row + 1) * 0x9e3779b97f4a7c15;
    hash = (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9 >> 32;
    if (row < rows) labels[row] = u32(hash) % u32(cluster_rows) == 0 ? row : UNLABELLED;
}

// A label from this round is passed over, so it does not matter whether it is seen.
KERNEL grow_clusters(Pattern a, u64 round, u64* labels) {
    const u64 row = global_thread();
    if (row >= a.rows || labels[row] != UNLABELLED) return;
    const Range entries = a.row(row);
    u64 nearest = UNLABELLED;
    for (u64 entry = entries.start; entry < entries.end; ++entry)
        nearest = min(nearest, poll(labels + a.column(entry)));
    if (nearest >> 32 < round) announce(labels + row, round << 32 | u32(nearest));
}

// A row that no cluster has reached keeps its place.
KERNEL key_by_seed(u64 rows, const u64* labels, u32* keys) {
    const u64 row = global_thread();
    if (row < rows) keys[row] = u32(labels[row] == UNLABELLED ? row : labels[row]);
}

KERNEL list_in_order(Pattern a, Indices order, ListedRow* list) {
    const u64 slot = global_thread();
    if (slot >= a.rows) return;
    const u64 row = order.or_identity(slot);
    const Range entries = a.row(row);
    list[slot] = {u32(row), u32(entries.length()), entries.start};
}
