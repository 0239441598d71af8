// y ← A·x for a matrix in slices that has no pieces, with the sums and formulas of a sweep.
// Variants: scalar

#include "../spmm/slice_sums.cuh"
#include "sums.cuh"

// The sums take y as their first result. Any number of blocks serves.
KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 2 : 3)
    multiply_and_sum(Slices slices, SliceValues values, const T* x, T* y, Ending ending) {
    const bool is_coded = values.is_coded(), has_stopped = ending.program.has_stopped(0);
    f64 words[WORDS] = {};
#pragma unroll 1
    for (u32 number = u32(global_thread() / WARP); number < u32(slices.count);
         number += gridDim.x * (BLOCK / WARP)) {
        const Slice slice = load_constant(slices.list + number);
        if (has_stopped) return;
        const bool writes = slice.has_row() && slice.lane() == 0;
        const u32 row = slices.row(writes ? slice.own_slot() : 0);
        const Place place{row, row};
        const T loaded[] = {ending.first.x.load(place), ending.first.y.load(place),
                            ending.second.x.load(place), ending.second.y.load(place)};
        const T weight = ending.weights ? ending.weights[row] : T{};

        SliceSums<1, STEPS_IN_FLIGHT> product{slices, values, slice, {}};
        product.add(is_coded, [&](u32 column, u32) { return x[column]; });
        if (!writes) continue;
        const Element own{weight, {y[row] = product.sums[0]}};
        if (ending.first.kind) ending.first.add(words, loaded[0], loaded[1], own);
        if (ending.second.kind) ending.second.add(words + WORDS_PER_SUM, loaded[2], loaded[3], own);
    }
    if (!has_stopped) ending.finish<1>(words, 1, 0, blockIdx.x, gridDim.x);
}
