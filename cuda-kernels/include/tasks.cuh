// How a solve's rows are grouped into tasks of one warp each.
//
// A task's rows have one level, so they do not wait for each other, and one length class.
#pragma once

#include "base.cuh"

constexpr u32 LENGTH_CLASSES = 4;

// `length` counts the entries off the diagonal.
DEVICE u32 length_class(u64 length) { return (length > 4) + (length > 16) + (length > 32); }

// A class's rows get 1, 4, 8 or 32 lanes each.
DEVICE u32 lanes_log2(u32 length_class) { return 0x5320 >> 4 * length_class & 0xf; }
