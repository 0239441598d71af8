// Listing the terms of each entry of A·B in order, for a numeric phase that is to be repeated.
// Variants: width

#include "pairs.cuh"
#include "summing.cuh"

// With no `starts`, counts each entry's terms. With them, lists the terms from each entry's start
// on.
struct Listing {
    u32* counts;
    const u32* starts;
    Pairs pairs;

    DEVICE u32 start(u64 entry) const { return starts ? starts[entry] : 0; }
    DEVICE u32 load_weight(bool, u64 factor) const { return u32(factor); }
    DEVICE u32 scaled(bool, u32 factor) const { return factor; }
    DEVICE u32 weigh(bool, u64 factor) const { return u32(factor); }
    DEVICE u32 load(bool, u64 entry) const { return u32(entry); }

    DEVICE void add(u32& next, bool, u32 factor, u32 entry) const {
        if (starts) pairs.factors[next] = u16(factor), pairs.entries[next] = entry;
        ++next;
    }

    DEVICE void finish(u64 entry, u32 count) const {
        if (!starts) counts[entry] = count;
    }
};

KERNEL list_rows(Terms terms, Pattern c, Listing listing, u64 most) {
    const u64 row = global_thread() / WARP;
    if (row < c.rows) sum_in_warp(terms, c, row, u32(most), listing);
}

KERNEL list_pieces(Terms terms, Pattern c, Listing listing, const Column* pieces) {
    sum_in_block(terms, c, pieces, listing);
}

// Adds the number of terms to `total`.
KERNEL count_terms(Terms terms, u64* total) {
    const u64 factor = global_thread();
    const u64 own = factor < terms.a.nnz ? terms.b.row(terms.a.column(factor)).length() : 0;
    const u64 sum = reduce_block(own, cub::Sum());
    if (threadIdx.x == 0) atomicAdd(total, sum);
}

// A thread for each entry, and one more. Sets `misfits` if 16 bits are too few for some tile.
KERNEL cut_pairs(Pattern a, Pattern c, const u32* starts, Pairs pairs, u64 tiles, u64 stride,
                 u64* misfits) {
    const u64 at = global_thread();
    if (at <= c.nnz) pairs.starts[at] = u16(starts[at]);
    if (at > tiles) return;
    auto first_entry = [&](u64 tile) {
        return partition_point(0ull, c.nnz,
                               [&](u64 entry) { return starts[entry] < tile * stride; });
    };
    auto row_of = [&](u64 entry) { return c.offsets.lower_bound(0, c.rows, entry + 1) - 1; };
    const u64 first = first_entry(at), end = first_entry(at + 1), factor = a.offsets[row_of(first)];
    pairs.tiles[at] = {u32(first), starts[first], u32(factor)};
    if (first < end &&
        ((starts[end] - starts[first]) | (a.offsets[row_of(end - 1) + 1] - factor)) >> 16)
        atomicOr(misfits, 1ull);
}
