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

    // An index's low 32 bits, by one load whatever the width.
    DEVICE u32 low_word(u64 at) const { return __ldg(words + (at << wide)) - u32(base); }

    // An index by loads that have no condition, so that many can be in flight.
    DEVICE u64 at_once(u64 at) const {
        const u32* low = words + (at << wide);
        return (__ldg(low) | u64(__ldg(low + wide) * u32(wide)) << 32) - base;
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

// Names for where a value comes from, as in `src/ops/rearrange/contract.rs`.
struct SourceCodes {
    u64 entries;

    DEVICE u64 conjugate() const { return entries; }
    DEVICE u64 one() const { return 2 * entries; }
    DEVICE u64 zero() const { return 2 * entries + 1; }
};

EXPORTED u32 ENTRIES_PER_BLOCK = 4 * BLOCK;

// Gives each block an equal share of the entries, however long the rows are, and calls
// `visit(exists, row, entry)` in all threads together. Warps get aligned runs of entries.
template <class Visit>
DEVICE void for_each_entry(const Indices& offsets, u64 rows, u64 nnz, Visit visit) {
    __shared__ u64 end_rows[2];
    u64 start = u64(blockIdx.x) * ENTRIES_PER_BLOCK, end = min(start + ENTRIES_PER_BLOCK, nnz);
    if (threadIdx.x < 2 * WARP) {
        const u64 entry = threadIdx.x < WARP ? start : end - 1;
        u64 row = search_together(0, rows, [&](u64 row) { return offsets[row + 1] <= entry; });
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
