// How the rows of a solve or a factorisation are grouped into tasks of one warp each.
//
// A task's rows have one level, so they do not wait for each other, and one length class.
#pragma once

#include "base.cuh"

EXPORTED u32 LENGTH_CLASSES = 4;

// `length` counts the entries off the diagonal.
DEVICE u32 length_class(u64 length) { return (length > 4) + (length > 16) + (length > 32); }

// A class's rows get 1, 4, 8 or 32 lanes each.
DEVICE u32 lanes_log2(u32 length_class) { return 0x5320 >> 4 * length_class & 0xf; }

// In a factorisation they get 4, 16, 32 and 32, since each step takes a whole earlier row.
DEVICE u32 factor_lanes_log2(u32 length_class) { return min(5, lanes_log2(length_class) + 2); }

// There a row's class follows the entries that a step is likely to meet.
DEVICE u32 factor_class(u64 before, u64 length) { return length_class(max(before, length / 2)); }
