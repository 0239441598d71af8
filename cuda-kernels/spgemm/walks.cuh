// Walking the terms of a row of a product in order, with a warp or with a block.
#pragma once

#include "products.cuh"

// Steps whose loads are in flight together.
constexpr u32 STEPS = 4;

// Threads in a block of warps that each walk a row.
EXPORTED u32 WALKING_BLOCK = 128;

// Entries of B or D, and what they are weighed with.
template <class Weight>
struct alignas(alignof(Weight) > 8 ? alignof(Weight) : 8) Summand {
    u32 start, length;
    Weight weight;
};

// A warp walks a row that is not large, one summand after another.
//
// `weigh(from_d, factor)` is called for each summand, and `load(from_d, entry)` for each term. Then
// the whole warp calls `use(exists, from_d, weight, loaded)` together, until that returns false.
// If COLUMNS_ONLY, a call may mix short summands, and one that repeats the last is left out.
template <bool COLUMNS_ONLY, class Weigh, class Load, class Use>
DEVICE void walk_in_warp(const Terms& terms, const bool* repeats, u64 row, Weigh weigh, Load load,
                         Use use) {
    using Staged = Summand<decltype(weigh(false, 0))>;
    using Loaded = decltype(load(false, 0));
    __shared__ Staged all_summands[WALKING_BLOCK];
    const u32 lane = threadIdx.x % WARP;
    Staged* summands = all_summands + (threadIdx.x - lane);

    auto walk_long = [&](bool from_d, const Staged& summand) {
        for (u32 done = 0; done < summand.length; done += STEPS * WARP) {
            Loaded loaded[STEPS];
#pragma unroll
            for (u32 step = 0, at = done + lane; step < STEPS; ++step, at += WARP)
                if (at < summand.length) loaded[step] = load(from_d, summand.start + at);
#pragma unroll
            for (u32 step = 0, at = done; step < STEPS && at < summand.length; ++step, at += WARP)
                if (!use(at + lane < summand.length, from_d, summand.weight, loaded[step]))
                    return false;
        }
        return true;
    };

    const Range factors = terms.a.row(row);
    for (u64 chunk = factors.start; chunk < factors.end; chunk += WARP) {
        const u32 count = u32(min(factors.end - chunk, u64(WARP)));
        Staged own{};
        if (lane < count) {
            const Column named = terms.a.column(chunk + lane);
            const Range entries = terms.b.row(named);
            own = {u32(entries.start), u32(entries.length()), weigh(false, chunk + lane)};
            if (COLUMNS_ONLY && repeats && chunk + lane > factors.start && repeats[named] &&
                terms.a.column(chunk + lane - 1) + 1 == named)
                own.length = 0;
        }
        const u32 long_ones = Warp().vote(own.length > WARP);
        __syncwarp();
        summands[lane] = own;
        __syncwarp();

        // Summands in a step, as a power of two.
        const u32 abreast_log2 = COLUMNS_ONLY ? __all_sync(ALL_LANES, own.length <= WARP / 2) +
                                                    __all_sync(ALL_LANES, own.length <= WARP / 4)
                                              : 0;
        const u32 place = lane & ((WARP >> abreast_log2) - 1), turn = lane >> (5 - abreast_log2);
        for (u32 first = 0; first < count; first += STEPS << abreast_log2) {
            if (long_ones >> first & ((1 << STEPS) - 1)) {
#pragma unroll 1
                for (u32 at = first; at < first + STEPS; ++at)
                    if (!walk_long(false, Staged(summands[at]))) return;
                continue;
            }
            // Short summands take a step each.
            Staged staged[STEPS];
            Loaded loaded[STEPS];
#pragma unroll
            for (u32 step = 0; step < STEPS; ++step) {
                staged[step] = summands[first + (step << abreast_log2) + turn];
                if (place < staged[step].length)
                    loaded[step] = load(false, staged[step].start + place);
            }
#pragma unroll
            for (u32 step = 0; step < STEPS && first + (step << abreast_log2) < count; ++step)
                if (!use(place < staged[step].length, false, staged[step].weight, loaded[step]))
                    return;
        }
    }
    if (!terms.d.exists()) return;
    const Range entries = terms.d.row(row);
    walk_long(true, {u32(entries.start), u32(entries.length()), weigh(true, 0)});
}

// A block walks the terms of a row that lie in a window, the same number in each thread.
//
// `load(from_d, factor, entry)` is called for each term, then `place(loaded, columns)` for a few,
// and then `use(loaded)` for each. If IN_TURN, a summand is used only after a barrier that follows
// the one before. The whole block must call.
template <bool IN_TURN, class Load, class Place, class Use>
DEVICE void walk_in_block(const Terms& terms, u64 row, Window window, Load load, Place place,
                          Use use) {
    // One scan counts both the terms, in the low bits, and the summands that have any.
    constexpr u32 COUNT_BITS = 48;
    __shared__ u64 ends[BLOCK], shifts[BLOCK];
    __shared__ u16 stagers[BLOCK];
    const Range factors = terms.a.row(row);

    for (u64 chunk = factors.start; chunk < terms.summands_end(factors); chunk += BLOCK) {
        const Range own = terms.summand(row, factors, chunk + threadIdx.x, window);
        u64 totals;
        const u64 before = scan_block(own.length() | u64(own.length() > 0) << COUNT_BITS, totals);
        if (own.length() > 0) {
            const u64 at = before >> COUNT_BITS, start = before % (1ull << COUNT_BITS);
            ends[at] = start + own.length(), shifts[at] = own.start - start,
            stagers[at] = threadIdx.x;
        }
        __syncthreads();

        const u32 summands = u32(totals >> COUNT_BITS);
        const u64 total = totals % (1ull << COUNT_BITS);
        u32 first = 0;
        for (u64 batch = 0; batch < total; batch += STEPS * BLOCK) {
            const u64 batch_end = min(batch + STEPS * BLOCK, total);
            const u32 last =
                partition_point(first, summands, [&](u32 at) { return ends[at] < batch_end; });
            // Past the end, the last term again keeps the loads free of conditions.
            auto number = [&](u32 step) {
                return min(batch + step * BLOCK + threadIdx.x, total - 1);
            };
            u32 owners[STEPS];
#pragma unroll
            for (u32& owner : owners) owner = first;
            for (u32 left = last + 1 - first, half; (half = left / 2) > 0; left -= half)
#pragma unroll
                for (u32 step = 0; step < STEPS; ++step)
                    if (ends[owners[step] + half - 1] <= number(step)) owners[step] += half;

            decltype(load(false, 0, 0)) loaded[STEPS];
            Column columns[STEPS];
            bool from_d[STEPS];
#pragma unroll
            for (u32 step = 0; step < STEPS; ++step) {
                const u64 factor = chunk + stagers[owners[step]],
                          entry = shifts[owners[step]] + number(step);
                from_d[step] = factor == factors.end;
                columns[step] = terms.stored_column(from_d[step], entry);
                loaded[step] = load(from_d[step], factor, entry);
            }
            start_loads();
#pragma unroll
            for (u32 step = 0; step < STEPS; ++step) {
                columns[step] = terms.without_base(from_d[step], columns[step]);
                if (batch + step * BLOCK + threadIdx.x >= total) owners[step] = BLOCK;
            }
            place(loaded, columns);
            for (u32 turn = IN_TURN ? first : last; turn <= last; ++turn) {
#pragma unroll
                for (u32 step = 0; step < STEPS; ++step)
                    if (IN_TURN ? owners[step] == turn : owners[step] < BLOCK) use(loaded[step]);
                if (IN_TURN) __syncthreads();
            }
            first = last;
        }
    }
}
