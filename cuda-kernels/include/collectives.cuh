// Reductions, scans, votes and broadcasts among the lanes of a warp or the threads of a block.
#pragma once

#include <cub/block/block_reduce.cuh>
#include <cub/block/block_scan.cuh>

#include "base.cuh"

constexpr u32 ALL_LANES = 0xffffffffu;

// SIZE neighbouring lanes, a power of two. All of them must make each call; other groups need not.
template <u32 SIZE>
struct Group {
    const u32 lane = threadIdx.x % SIZE;
    const u32 first = threadIdx.x % WARP - lane;
    const u32 members = ALL_LANES >> (WARP - SIZE) << first;

    DEVICE void sync() const { __syncwarp(members); }

    template <class Value>
    DEVICE Value broadcast(Value value, u32 from_lane) const {
        return __shfl_sync(members, value, from_lane, SIZE);
    }

    // One bit for each lane that says yes.
    DEVICE u32 vote(bool yes) const { return __ballot_sync(members, yes) >> first; }

    // How many of the lanes in `votes` come before this one.
    DEVICE u32 rank(u32 votes) const { return __popc(votes & ((1u << lane) - 1)); }

    // The sum over this lane and those before it.
    DEVICE u32 scan(u32 value) const {
#pragma unroll
        for (u32 step = 1; step < SIZE; step *= 2) {
            u32 earlier = __shfl_up_sync(members, value, step, SIZE);
            if (lane >= step) value += earlier;
        }
        return value;
    }
};

using Warp = Group<WARP>;

// `partition_point` by a 32-way search. The whole warp must call, with the same arguments.
template <class Before>
DEVICE u64 search_together(u64 low, u64 high, Before before) {
    Warp warp;
    while (low < high) {
        const u64 step = divide_up(high - low, WARP), probe = low + (warp.lane + 1) * step - 1;
        low = min(low + __popc(warp.vote(probe < high && before(probe))) * step, high);
        high = min(high, low + step - 1);
    }
    return low;
}

template <class Value>
DEVICE Value exchange(Value value, u32 distance) {
    return __shfl_xor_sync(ALL_LANES, value, distance);
}

// Combines `count` lanes that are `stride` apart, both powers of two, in a fixed order.
// The whole warp must call, and every lane gets its own lanes' result.
template <class Value, class Combine>
DEVICE Value reduce_lanes(Value value, u32 count, u32 stride, Combine combine) {
    for (u32 distance = stride; distance < count * stride; distance *= 2)
        value = combine(value, exchange(value, distance));
    return value;
}

template <class Value>
DEVICE Value sum_lanes(Value value, u32 count, u32 stride) {
    return reduce_lanes(value, count, stride, [](Value a, Value b) { return a + b; });
}

// The block collectives need all BLOCK threads, and give each of them the result.

template <class Combine>
DEVICE u64 reduce_block(u64 value, Combine combine) {
    using Reduce = cub::BlockReduce<u64, BLOCK>;
    __shared__ typename Reduce::TempStorage storage;
    __shared__ u64 result;
    __syncthreads();
    value = Reduce(storage).Reduce(value, combine);
    if (threadIdx.x == 0) result = value;
    __syncthreads();
    return result;
}

// The sum over the threads before this one.
DEVICE u64 scan_block(u64 value, u64& total) {
    using Scan = cub::BlockScan<u64, BLOCK, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage storage;
    __syncthreads();
    Scan(storage).ExclusiveSum(value, value, total);
    return value;
}

// Appends `item` to a list, for the lanes that `take` part. The whole warp must call.
template <class Item>
DEVICE void append(bool take, Item item, Item* list, u64* length) {
    Warp warp;
    u32 takers = warp.vote(take);
    u64 start = warp.lane == 0 && takers ? atomicAdd(length, u64(__popc(takers))) : 0;
    start = warp.broadcast(start, 0);
    if (take) list[start + warp.rank(takers)] = item;
}
