// y ← A·x for a matrix in slices that has no pieces, with the sums and formulas of a sweep.
// Variants: scalar

#include "../spmm/slice_sums.cuh"
#include "sums.cuh"

// Steps in flight. The sums leave no registers for more.
constexpr u32 FUSED_STEPS = 6;

// The sums take y as their first result. Any number of blocks serves, of which the last joins.
KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 2 : 3)
    multiply_and_sum(Slices slices, SliceValues values, const T* x, T* y, Ending ending) {
    const bool is_coded = values.is_coded(), has_stopped = ending.program.has_stopped(0);
    const Panel<1> panel{ending, 0, 1, gridDim.x - 1};
    const u32 count = u32(slices.count), apart = panel.splits * WARPS;
    u32 number = u32(global_thread() / WARP);
    Slice next = load_constant(slices.list + min(number, count - 1));
    if (has_stopped) return;
    if (blockIdx.x == panel.splits) return panel.join(true);

    f64 words[WORDS] = {};
#pragma unroll 1
    for (; number < count; number += apart) {
        const Slice slice = next;
        next = load_constant(slices.list + min(number + apart, count - 1));
        const bool writes = slice.has_row() && slice.lane() == 0;
        const u32 row = slices.row(writes ? slice.own_slot() : 0);
        Element own{row, row, ending.weights ? ending.weights[row] : T{}};
        const T loaded[] = {ending.first.x.load(own), ending.first.y.load(own),
                            ending.second.x.load(own), ending.second.y.load(own)};

        SliceSums<1, FUSED_STEPS> product{slices, values, slice, {}};
        product.add(is_coded, [&](u32 column, u32) { return x[column]; });
        if (!writes) continue;
        own.results[0] = y[row] = product.sums[0];
        ending.first.add(words, loaded[0], loaded[1], own);
        ending.second.add(words + WORDS_PER_SUM, loaded[2], loaded[3], own);
    }
    panel.leave_part(words, blockIdx.x);
}
