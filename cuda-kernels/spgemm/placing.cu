// Summing the rows of a product in shared memory, with each term's place known.
// Variants: scalar width
//
// Each term is rounded and added as in `values.cu`, so the choice never shows.

#include "loads.cuh"
#include "places.cuh"
#include "scalar.cuh"

struct alignas(16) PlacedSummand {
    T weight;
    u32 start;
    // Its first term, counted from that of the first summand that was staged with it.
    u16 term, length;
};

struct Placing {
    Coefficient alpha;
    Pattern a;
    Indices b_offsets, c_offsets;
    const T *a_values, *b_values;
    T* values;
    Places places;
    // The sums of the longest row, for which each warp has dynamic shared memory.
    u64 room;
};

// A warp takes a row. Each lane loads WIDTH terms of AT_ONCE summands, and then adds those in turn.
template <u32 WIDTH, u32 AT_ONCE>
DEVICE void sum_in_places(const Placing& call) {
    extern __shared__ uint4 space[];
    __shared__ PlacedSummand all_summands[PLACING_BLOCK];
    const Warp warp;
    PlacedSummand* summands = all_summands + (threadIdx.x - warp.lane);
    T* sums = reinterpret_cast<T*>(space) + threadIdx.x / WARP * u32(call.room);

    const u64 row = global_thread() / WARP;
    if (row >= call.a.rows) return;
    const u32 start = call.a.offsets.low_word(row), end = call.a.offsets.low_word(row + 1);
    const u32 first = call.c_offsets.low_word(row),
              count = call.c_offsets.low_word(row + 1) - first;
    u32 term = call.places.starts[row];
    const T alpha = call.alpha.get();
    for (u32 at = warp.lane; at < count; at += WARP) sums[at] = T{};

#pragma unroll 1
    for (u32 chunk = start; chunk < end; chunk += WARP) {
        const u32 factor = min(chunk + warp.lane, end - 1);
        const Column named = call.a.column(factor);
        const T value = call.a_values[factor];
        const u32 entry = call.b_offsets.low_word(named),
                  next = call.b_offsets.low_word(named + u64(1));
        const u32 length = chunk + warp.lane < end ? next - entry : 0, through = warp.scan(length);
        warp.sync();
        summands[warp.lane] = {scale(alpha, value), entry, u16(through - length), u16(length)};
        warp.sync();
        const u16* places = pinned(call.places.list + term + warp.lane);
        const T* b = pinned(call.b_values + warp.lane);
        term += warp.broadcast(through, WARP - 1);

#pragma unroll 1
        for (u32 done = 0; done < min(end - chunk, WARP); done += AT_ONCE) {
            PlacedSummand staged[AT_ONCE];
            u32 own_places[AT_ONCE][WIDTH];
            T loaded[AT_ONCE][WIDTH];
#pragma unroll
            for (u32 turn = 0; turn < AT_ONCE; ++turn) {
                const PlacedSummand own = staged[turn] = summands[done + turn];
#pragma unroll
                for (u32 at = 0; at < WIDTH; ++at) {
                    if (warp.lane + at * WARP >= own.length) continue;
                    own_places[turn][at] = (places + own.term)[at * WARP];
                    loaded[turn][at] = (b + own.start)[at * WARP];
                }
            }
            start_loads();
#pragma unroll
            for (u32 turn = 0; turn < AT_ONCE; ++turn) {
                const PlacedSummand& own = staged[turn];
                auto add = [&](u32 place, T value) {
                    sums[place] = sums[place] + own.weight * value;
                };
#pragma unroll
                for (u32 at = 0; at < WIDTH; ++at)
                    if (warp.lane + at * WARP < own.length)
                        add(own_places[turn][at], loaded[turn][at]);
#pragma unroll 1
                for (u32 at = WIDTH * WARP; warp.lane + at < own.length; at += WARP)
                    add(places[own.term + at], b[own.start + at]);
                warp.sync();
            }
        }
    }
    for (u32 at = warp.lane; at < count; at += WARP) call.values[first + at] = sums[at];
}

KERNEL sum_short_summands(Placing call) { sum_in_places<1, 4>(call); }

KERNEL sum_long_summands(Placing call) { sum_in_places<3, 2>(call); }
