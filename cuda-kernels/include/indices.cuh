// Index arrays whose width and base are known only at run time.
#pragma once

#include "collectives.cuh"

struct Indices {
    // Null if the array is absent.
    u32* words;
    u64 wide, base;

    DEVICE u64 operator[](u64 at) const {
        return (wide ? reinterpret_cast<const u64*>(words)[at] : words[at]) - base;
    }

    DEVICE void set(u64 at, u64 index) const {
        if (wide) reinterpret_cast<u64*>(words)[at] = index + base;
        else words[at] = u32(index + base);
    }

    // Reads an absent array as 0, 1, 2, …
    DEVICE u64 or_identity(u64 at) const { return words ? (*this)[at] : at; }

    DEVICE u64 lower_bound(u64 low, u64 high, u64 index) const {
        return partition_point(low, high, [&](u64 at) { return (*this)[at] < index; });
    }
};

// Names for where a value comes from, as in `src/engine/remap.rs`.
struct SourceCodes {
    u64 entries;

    DEVICE u64 conjugate() const { return entries; }
    DEVICE u64 one() const { return 2 * entries; }
    DEVICE u64 zero() const { return 2 * entries + 1; }
};

// The row that holds `entry`, by a 32-way search. The whole warp must call, with the same entry.
DEVICE u64 row_of(const Indices& offsets, u64 rows, u64 entry) {
    Warp warp;
    u64 low = 0;
    for (u64 span = rows; span > 1;) {
        span = divide_up(span, WARP);
        u64 probe = low + warp.lane * span;
        low += (__popc(warp.vote(probe < rows && offsets[probe] <= entry)) - 1) * span;
    }
    return low;
}

constexpr u32 ENTRIES_PER_BLOCK = 4 * BLOCK;

// Gives each block an equal share of the entries, however long the rows are, and calls
// `visit(exists, row, entry)` in all threads together. Warps get aligned runs of entries.
template <class Visit>
DEVICE void for_each_entry(const Indices& offsets, u64 rows, u64 nnz, Visit visit) {
    __shared__ u64 end_rows[2];
    u64 start = u64(blockIdx.x) * ENTRIES_PER_BLOCK, end = min(start + ENTRIES_PER_BLOCK, nnz);
    if (threadIdx.x < 2 * WARP) {
        u64 row = row_of(offsets, rows, threadIdx.x < WARP ? start : end - 1);
        if (threadIdx.x % WARP == 0) end_rows[threadIdx.x / WARP] = row;
    }
    __syncthreads();
    u64 row = end_rows[0];
    for (u64 first = start; first < end; first += BLOCK) {
        u64 entry = first + threadIdx.x;
        if (entry < end) row = offsets.lower_bound(row + 1, end_rows[1] + 1, entry + 1) - 1;
        visit(entry < end, row, entry);
    }
}
