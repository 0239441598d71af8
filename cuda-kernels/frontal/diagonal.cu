// A step's first try: many blocks take the diagonal as it is, and check its pivots afterwards.
// Variants: scalar

#include "panel.cuh"

// A block for each strip of each side. All of a front's blocks factorise the same leading square.
KERNEL __launch_bounds__(STRIP) try_diagonal(Level level, T* panels, f64 threshold) {
    __shared__ T square[PANEL][PANEL + 1], factors[PANEL][PANEL];
    __shared__ f64 bounds[PANEL];
    constexpr u32 WARPS = STRIP / WARP;
    const Front front = front_of_block(level, &Record::first_strip);
    const Panel panel(front, panels, front.record.done);
    const u32 strip = u32(blockIdx.x - front.record.first_strip), side = blockIdx.y;
    const u32 start = panel.start, width = width_to_try(front);
    const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const u32 row = start + width + strip * STRIP + threadIdx.x;
    if (width == 0 || (strip > 0 && row - threadIdx.x >= front.size)) return;

    T own[PANEL];
#pragma unroll
    for (u32 at = 0; at < PANEL; ++at)
        own[at] = at < width && row < front.size ? front.pivot_column(side, start + at)[row] : T{};
#pragma unroll
    for (u32 at = warp; at < PANEL; at += WARPS)
        square[lane][at] = max(lane, at) < width ? front.get(start + lane, start + at) : T{};
    // An element of the panel's column on a side.
    auto formed = [&](u32 of_side, u32 at, u32 slot) {
        return of_side == 0 ? square[at][slot] : square[slot][at];
    };

    u32 refused = NONE;
    for (u32 slot = 0; slot < width; ++slot) {
        __syncthreads();
        const T pivot = as_pivot(front, square[slot][slot]), inverse = from_real(1) / pivot;
        const T in_column = square[lane][slot];
#pragma unroll
        for (u32 turn = 0, at = warp; turn < PANEL / WARPS; ++turn, at += WARPS)
            if (min(lane, at) > slot)
                square[lane][at] =
                    mul_add(-in_column, front.mirror(formed(front.other(0), at, slot) * inverse),
                            square[lane][at]);
        if (warp != slot % WARPS) continue;
        factors[slot][lane] = front.mirror(formed(front.other(side), lane, slot) * inverse);
        if (lane == 0) bounds[slot] = size_of(pivot);
        if (strip > 0 || lane >= width) continue;
        panel.column(side, slot)[start + lane] = formed(side, lane, slot);
        if (side == 0 && lane == 0) panel.inverse(slot)[0] = inverse, panel.inverse(slot)[1] = T{};
        const bool is_small = lane > slot && !(size_of(pivot) >= threshold * size_of(in_column));
        if (is_small || !may_be_pivot(front, pivot)) refused = min(refused, slot);
    }
    __syncthreads();

#pragma unroll
    for (u32 slot = 0; slot < PANEL; ++slot) {
        if (slot >= width || row >= front.size) break;
        panel.column(side, slot)[row] = own[slot];
        if (side == 0 && !(bounds[slot] >= threshold * size_of(own[slot])))
            refused = min(refused, slot);
#pragma unroll
        for (u32 at = slot + 1; at < PANEL; ++at)
            own[at] = mul_add(-own[slot], factors[slot][at], own[at]);
    }
    if (refused != NONE) atomicMin(&front.record.refused, refused);
}
