// Adding up several sums that the lanes of a warp each have a share of.
#pragma once

#include "scalar.cuh"

// Gives each of LANES neighbouring lanes the total of the sums that have its number. The whole warp
// must call.
template <u32 LANES>
DEVICE T total_own(T (&sums)[LANES]) {
#pragma unroll
    for (u32 half = LANES / 2; half > 0; half /= 2) {
        const bool is_upper = threadIdx.x & half;
#pragma unroll
        for (u32 at = 0; at < half; ++at) {
            const T low = sums[at], high = sums[at + half];
            sums[at] = (is_upper ? high : low) + exchange(is_upper ? low : high, half);
        }
    }
    return sums[0];
}
