// Adding up several sums that the lanes of a warp each have a share of.
#pragma once

#include "scalar.cuh"

// Gives each of LANES neighbouring lanes the total of the sums that have its number. The whole warp
// must call.
template <u32 LANES>
DEVICE T total_own(const T (&sums)[LANES]) {
    if constexpr (LANES == 1) {
        return sums[0];
    } else {
        constexpr u32 HALF = LANES / 2;
        const bool is_upper = threadIdx.x & HALF;
        T kept[HALF];
#pragma unroll
        for (u32 at = 0; at < HALF; ++at) {
            const T low = sums[at], high = sums[at + HALF];
            kept[at] = (is_upper ? high : low) + exchange(is_upper ? low : high, HALF);
        }
        return total_own(kept);
    }
}
