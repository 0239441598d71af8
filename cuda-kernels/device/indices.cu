// Copying, comparing, summing and sorting arrays of indices.
// Variants: none

#include "flags.cuh"
#include "indices.cuh"

KERNEL copy_indices(Indices from, Indices to, u64 len) {
    constexpr u32 IN_FLIGHT = ENTRIES_PER_BLOCK / BLOCK;
    const u64 first = u64(blockIdx.x) * ENTRIES_PER_BLOCK + threadIdx.x;
    u64 loaded[IN_FLIGHT];
#pragma unroll
    for (u32 turn = 0; turn < IN_FLIGHT; ++turn)
        loaded[turn] = from[min(first + turn * BLOCK, len - 1)];
#pragma unroll
    for (u32 turn = 0; turn < IN_FLIGHT; ++turn)
        if (first + turn * BLOCK < len) to.set(first + turn * BLOCK, loaded[turn]);
}

KERNEL compare_indices(Indices a, Indices b, u64 len, u64* differ) {
    u64 at = global_thread();
    if (at < len && a[at] != b[at]) announce(differ, 1ull);
}

// A prefix sum takes two launches, between which the host may read the total to choose a width.

EXPORTED u32 COUNTS_PER_BLOCK = 8 * BLOCK;

struct Totals {
    u64 sum, largest, arrivals;
};

// `longest` must be zero.
KERNEL find_longest_row(Indices offsets, u64 rows, u64* longest) {
    u64 first = u64(blockIdx.x) * COUNTS_PER_BLOCK, own = 0;
    for (u64 row = first + threadIdx.x; row < min(first + COUNTS_PER_BLOCK, rows); row += BLOCK)
        own = max(own, offsets[row + 1] - offsets[row]);
    own = reduce_block(own, cub::Max());
    if (threadIdx.x == 0) atomicMax(longest, own);
}

// Leaves in `starts` the sum of the counts before each block's. `totals` must be zero.
KERNEL total_counts(Indices counts, u64 len, u64* starts, Totals* totals) {
    u64 first = u64(blockIdx.x) * COUNTS_PER_BLOCK, sum = 0, largest = 0;
    for (u64 at = first + threadIdx.x; at < min(first + COUNTS_PER_BLOCK, len); at += BLOCK) {
        sum += counts[at];
        largest = max(largest, counts[at]);
    }
    sum = reduce_block(sum, cub::Sum());
    largest = reduce_block(largest, cub::Max());
    if (threadIdx.x == 0) {
        starts[blockIdx.x] = sum;
        atomicMax(&totals->largest, largest);
    }
    if (!arrives_last(&totals->arrivals, gridDim.x)) return;

    u64 running = 0;
    for (u64 batch = 0; batch < gridDim.x; batch += BLOCK) {
        u64 block = batch + threadIdx.x, total;
        u64 before = scan_block(block < gridDim.x ? poll(starts + block) : 0, total);
        if (block < gridDim.x) starts[block] = running + before;
        running += total;
    }
    if (threadIdx.x == 0) totals->sum = running;
}

// Writes all `len + 1` offsets.
KERNEL write_offsets(Indices counts, u64 len, const u64* starts, Indices offsets) {
    u64 first = u64(blockIdx.x) * COUNTS_PER_BLOCK, running = starts[blockIdx.x];
    for (u64 batch = first; batch < min(first + COUNTS_PER_BLOCK, len + 1); batch += BLOCK) {
        u64 at = batch + threadIdx.x, total;
        u64 before = scan_block(at < len ? counts[at] : 0, total);
        if (at <= len) offsets.set(at, running + before);
        running += total;
    }
}

// One pass of a stable radix sort. Each warp owns a run of keys, and takes them in order.

EXPORTED u32 DIGIT_BITS = 8;
constexpr u32 DIGITS = 1 << DIGIT_BITS;
EXPORTED u32 KEYS_PER_WARP = 1024;

struct SortPass {
    Indices keys;
    u64 len, shift;

    DEVICE u64 runs() const { return divide_up(len, KEYS_PER_WARP); }
    DEVICE u32 digit(u64 at) const { return (keys[at] >> shift) % DIGITS; }
};

// `counts` has a line for each digit, with a place for each run.
KERNEL count_digits(SortPass pass, Indices counts) {
    __shared__ u32 tallies[BLOCK / WARP][DIGITS];
    Warp warp;
    u32* tally = tallies[threadIdx.x / WARP];
    u64 run = global_thread() / WARP, end = min((run + 1) * KEYS_PER_WARP, pass.len);
    if (run >= pass.runs()) return;

    for (u32 digit = warp.lane; digit < DIGITS; digit += WARP) tally[digit] = 0;
    warp.sync();
    for (u64 at = run * KEYS_PER_WARP + warp.lane; at < end; at += WARP)
        atomicAdd(&tally[pass.digit(at)], 1u);
    warp.sync();
    for (u32 digit = warp.lane; digit < DIGITS; digit += WARP)
        counts.set(digit * pass.runs() + run, tally[digit]);
}

KERNEL place_digits(SortPass pass, Indices origins, Indices starts, Indices sorted_keys,
                    Indices sorted_origins) {
    __shared__ u64 cursors[BLOCK / WARP][DIGITS];
    Warp warp;
    u64* cursor = cursors[threadIdx.x / WARP];
    u64 run = global_thread() / WARP, end = min((run + 1) * KEYS_PER_WARP, pass.len);
    if (run >= pass.runs()) return;

    for (u32 digit = warp.lane; digit < DIGITS; digit += WARP)
        cursor[digit] = starts[digit * pass.runs() + run];
    for (u64 batch = run * KEYS_PER_WARP; batch < end; batch += WARP) {
        u64 at = batch + warp.lane;
        u32 digit = at < end ? pass.digit(at) : DIGITS;
        u32 peers = __match_any_sync(ALL_LANES, digit);
        warp.sync();
        u64 position = at < end ? cursor[digit] + warp.rank(peers) : 0;
        warp.sync();
        if (at >= end) continue;
        if (warp.rank(peers) == 0) cursor[digit] += __popc(peers);
        sorted_keys.set(position, pass.keys[at]);
        sorted_origins.set(position, origins.or_identity(at));
    }
}
