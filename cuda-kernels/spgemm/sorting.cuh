// A warp sorts up to 512 columns in its registers, by a bitonic network.
#pragma once

#include "matrix.cuh"

// A key's rank counts through a lane's KEYS first, so that most stages need no other lane.
template <u32 KEYS, class Key>
DEVICE void sort_keys(Key (&keys)[KEYS]) {
    const u32 lane = threadIdx.x % WARP;
    auto order_within_lane = [&](u32 bits) {
#pragma unroll
        for (u32 at = 0; at < KEYS; ++at) {
            if (at > (at ^ bits)) continue;
            const Key less = min(keys[at], keys[at ^ bits]);
            keys[at ^ bits] = max(keys[at], keys[at ^ bits]), keys[at] = less;
        }
    };
    auto halve_within_lane = [&](u32 run) {
#pragma unroll
        for (u32 distance = KEYS / 2; distance > 0; distance /= 2)
            if (distance < run) order_within_lane(distance);
    };
    auto order_across_lanes = [&](u32 bits, u32 highest_bit, bool mirrored) {
        Key others[KEYS];
#pragma unroll
        for (u32 at = 0; at < KEYS; ++at)
            others[at] = exchange(keys[mirrored ? KEYS - 1 - at : at], bits);
#pragma unroll
        for (u32 at = 0; at < KEYS; ++at)
            keys[at] = lane & highest_bit ? max(keys[at], others[at]) : min(keys[at], others[at]);
    };

#pragma unroll
    for (u32 run = 2; run <= KEYS; run *= 2) order_within_lane(run - 1), halve_within_lane(run / 2);
#pragma unroll 1
    for (u32 lanes = 2; lanes <= WARP; lanes *= 2) {
        order_across_lanes(lanes - 1, lanes / 2, true);
#pragma unroll 1
        for (u32 distance = lanes / 4; distance > 0; distance /= 2)
            order_across_lanes(distance, distance, false);
        halve_within_lane(KEYS);
    }
}

template <u32 KEYS>
DEVICE void sort_in_registers(Column* columns, u32 count) {
    const u32 lane = threadIdx.x % WARP;
    Column keys[KEYS];
#pragma unroll
    for (u32 at = 0; at < KEYS; ++at)
        keys[at] = at * WARP + lane < count ? columns[at * WARP + lane] : NO_COLUMN;
    sort_keys(keys);
    __syncwarp();
#pragma unroll
    for (u32 at = 0; at < KEYS; ++at)
        if (lane * KEYS + at < count) columns[lane * KEYS + at] = keys[at];
}

// The whole warp must call.
DEVICE void sort_in_warp(Column* columns, u32 count) {
    __syncwarp();
    if (count <= WARP) sort_in_registers<1>(columns, count);
    else if (count <= 2 * WARP) sort_in_registers<2>(columns, count);
    else if (count <= 4 * WARP) sort_in_registers<4>(columns, count);
    else if (count <= 8 * WARP) sort_in_registers<8>(columns, count);
    else sort_in_registers<16>(columns, count);
}
