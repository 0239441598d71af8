// Integer types, and where a thread stands in its launch.
//
// Every kernel parameter is made of 64-bit words, which is how `src/device/cuda` passes them.
#pragma once

using u8 = unsigned char;
using u16 = unsigned short;
using u32 = unsigned int;
using u64 = unsigned long long;
using i64 = long long;

#define KERNEL extern "C" __global__ void
#define DEVICE __device__ __forceinline__
// Marks constants that `scripts/kernels` gives to Rust too.
#define EXPORTED [[maybe_unused]] constexpr

EXPORTED u32 WARP = 32;
// Threads in a block, unless a kernel says otherwise.
EXPORTED u32 BLOCK = 256;

DEVICE u64 global_thread() { return u64(blockIdx.x) * blockDim.x + threadIdx.x; }

DEVICE u64 divide_up(u64 value, u64 by) { return (value + by - 1) / by; }

DEVICE u32 next_power_of_two(u32 value) { return value <= 1 ? 1 : 1u << (32 - __clz(value - 1)); }

// The first position in [low, high) that is not `before`, where those that are come first.
template <class Position, class Before>
DEVICE Position partition_point(Position low, Position high, Before before) {
    while (low < high) {
        Position middle = low + (high - low) / 2;
        if (before(middle)) low = middle + 1;
        else high = middle;
    }
    return low;
}
