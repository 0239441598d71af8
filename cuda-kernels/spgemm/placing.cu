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
    // The sums of the longest row, for which each group has dynamic shared memory.
    u64 room;
};

constexpr u32 LOADS_IN_FLIGHT = 4;

// LANES threads take a row. They load WIDTH terms each of a few summands, and then add those in
// turn.
template <u32 LANES, u32 WIDTH>
DEVICE void sum_in_places(const Placing& call) {
    constexpr u32 AT_ONCE = WIDTH > 2 ? 2 : LANES < LOADS_IN_FLIGHT ? LANES : LOADS_IN_FLIGHT;
    extern __shared__ uint4 space[];
    __shared__ PlacedSummand all_summands[PLACING_BLOCK];
    const u32 lane = threadIdx.x % LANES;
    PlacedSummand* summands = all_summands + (threadIdx.x - lane);
    T* sums = reinterpret_cast<T*>(space) + threadIdx.x / LANES * u32(call.room);

    const bool has_row = global_thread() / LANES < call.a.rows;
    const u64 row = has_row ? global_thread() / LANES : 0;
    u32 factor = call.a.offsets.low_word(row) + lane, term = call.places.starts[row];
    const u32 end = has_row ? call.a.offsets.low_word(row + 1) : 0;
    const u32 first = call.c_offsets.low_word(row);
    const u32 count = has_row ? call.c_offsets.low_word(row + 1) - first : 0;
    const T alpha = call.alpha.get();
    for (u32 at = lane; at < count; at += LANES) sums[at] = T{};

#pragma unroll 1
    for (; __any_sync(ALL_LANES, factor < end); factor += LANES) {
        const bool exists = factor < end;
        const Column named = call.a.column(exists ? factor : 0);
        const T value = call.a_values[exists ? factor : 0];
        const u32 start = call.b_offsets.low_word(named);
        const u32 length = (call.b_offsets.low_word(named + u64(1)) - start) * exists;
        u32 through = length;
#pragma unroll
        for (u32 step = 1; step < LANES; step *= 2)
            if (const u32 earlier = __shfl_up_sync(ALL_LANES, through, step, LANES); lane >= step)
                through += earlier;
        __syncwarp();
        summands[lane] = {scale(alpha, value), start, u16(through - length), u16(length)};
        __syncwarp();
        const u16* places = pinned(call.places.list + term + lane);
        const T* b = pinned(call.b_values + lane);
        term += from_lane<LANES>(through, LANES - 1);

#pragma unroll 1
        for (u32 done = 0; done < LANES && __any_sync(ALL_LANES, factor - lane + done < end);
             done += AT_ONCE) {
            PlacedSummand staged[AT_ONCE];
            u32 own_places[AT_ONCE][WIDTH];
            T loaded[AT_ONCE][WIDTH];
#pragma unroll
            for (u32 turn = 0; turn < AT_ONCE; ++turn) {
                const PlacedSummand own = staged[turn] = summands[done + turn];
#pragma unroll
                for (u32 at = 0; at < WIDTH; ++at)
                    if (lane + at * LANES < own.length)
                        own_places[turn][at] = (places + own.term)[at * LANES],
                        loaded[turn][at] = (b + own.start)[at * LANES];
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
                    if (lane + at * LANES < own.length) add(own_places[turn][at], loaded[turn][at]);
#pragma unroll 1
                for (u32 at = WIDTH * LANES; lane + at < own.length; at += LANES)
                    add(places[own.term + at], b[own.start + at]);
                __syncwarp();
            }
        }
    }
    for (u32 at = lane; at < count; at += LANES) call.values[first + at] = sums[at];
}

KERNEL sum_places_4(Placing call) { sum_in_places<4, 1>(call); }

KERNEL sum_places_8(Placing call) { sum_in_places<8, 1>(call); }

KERNEL sum_places_16(Placing call) { sum_in_places<8, 2>(call); }

KERNEL sum_places_32(Placing call) { sum_in_places<32, 1>(call); }

KERNEL sum_places_96(Placing call) { sum_in_places<32, 3>(call); }
