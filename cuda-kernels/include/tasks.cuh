// How the slots of a solve or a factorisation are grouped into tasks of one warp each.
//
// Slots are sorted by key. A task's slots have one key, so they have one level and do not wait for
// each other, and they have the same number of lanes.
#pragma once

#include "base.cuh"

EXPORTED u32 KEYS_PER_LEVEL = 8;

DEVICE u64 task_key(u64 level, u32 lanes_log2) { return level * KEYS_PER_LEVEL + lanes_log2; }

// A row of a solve gets 1, 4, 8 or 32 lanes, by its entries off the diagonal.
DEVICE u32 row_lanes_log2(u64 length) {
    return length > 32 ? 5 : length > 16 ? 3 : length > 4 ? 2 : 0;
}
