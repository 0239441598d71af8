// Listing where each term of A·B goes in its row.
// Variants: width

#include "places.cuh"

// Writes each row's number of terms. A warp takes a row.
KERNEL count_places(Pattern a, Pattern b, u32* counts) {
    const u64 row = global_thread() / WARP;
    if (row >= a.rows) return;
    const Range factors = a.row(row);
    u32 count = 0;
    for (u64 factor = factors.start + threadIdx.x % WARP; factor < factors.end; factor += WARP)
        count += u32(b.row(a.column(factor)).length());
    count = sum_lanes(count, WARP, 1);
    if (threadIdx.x % WARP == 0) counts[row] = count;
}

// A warp takes a row.
KERNEL list_places_in_rows(Pattern a, Pattern b, Pattern c, Places places) {
    const u64 row = global_thread() / WARP;
    if (row >= a.rows) return;
    const Range factors = a.row(row), sums = c.row(row);
    u16* list = places.list + places.starts[row];
    for (u64 factor = factors.start; factor < factors.end; ++factor) {
        const Range entries = b.row(a.column(factor));
        for (u64 at = threadIdx.x % WARP; at < entries.length(); at += WARP)
            list[at] = u16(c.lower_bound(sums, b.column(entries.start + at)) - sums.start);
        list += entries.length();
    }
}
