// Taking the terms of medium and large rows to their entries, in order, in shared memory.
//
// What is done there is up to a `Sum`, which has
// - `start(entry)`, an entry's first state, and `finish(entry, state)`;
// - `weigh(from_d, factor)` for each summand, which is `scaled(from_d, load_weight(from_d,
// factor))`;
// - `load(from_d, entry)` for each term;
// - `add(state, from_d, weight, loaded)`.
#pragma once

#include "walks.cuh"

// The position of a column among SIZE sorted ones, which may end in some of NO_COLUMN.
template <u32 SIZE>
DEVICE u32 position_of(Column column, const Column* columns) {
    const Column* at = columns;
#pragma unroll
    for (u32 half = SIZE / 2; half > 0; half /= 2)
        if (at[half] <= column) at += half;
    return u32(at - columns);
}

EXPORTED u32 SHORT_ROW = 128;

template <class Value>
struct Located {
    Value value;
    Column where;
};

// A warp sums a row that is not large. Dynamic shared memory has room for `most` entries of each
// warp, which is SHORT_ROW or MEDIUM: first all the states, and then all the columns.
template <class Sum>
DEVICE void sum_in_warp(const Terms& terms, const Pattern& c, u64 row, u32 most, const Sum& sum) {
    using State = decltype(sum.start(0));
    extern __shared__ uint4 space[];
    const u32 lane = threadIdx.x % WARP, own = threadIdx.x / WARP * most;
    State* all_states = reinterpret_cast<State*>(space);
    State* states = all_states + own;
    Column* columns = reinterpret_cast<Column*>(all_states + blockDim.x / WARP * most) + own;

    const Range entries = c.row(row);
    if (terms.is_large(entries.length())) return;
    const u32 count = u32(entries.length());
    const bool is_short = count <= SHORT_ROW;
    if (count == 0) return;
#pragma unroll 1
    for (u32 first = lane; first < (is_short ? SHORT_ROW : MEDIUM); first += SHORT_ROW) {
        Column stored[SHORT_ROW / WARP];
#pragma unroll
        for (u32 turn = 0; turn < SHORT_ROW / WARP; ++turn)
            stored[turn] = c.columns[entries.start + min(first + turn * WARP, count - 1)];
        start_loads();
#pragma unroll
        for (u32 turn = 0, at = first; turn < SHORT_ROW / WARP; ++turn, at += WARP) {
            columns[at] = at < count ? stored[turn] - Column(c.base) : NO_COLUMN;
            if (at < count) states[at] = sum.start(entries.start + at);
        }
    }
    __syncwarp();
    walk_in_warp<false>(
        terms, nullptr, row, [&](bool from_d, u64 factor) { return sum.weigh(from_d, factor); },
        [&](bool from_d, u32 entry) {
            return Located<decltype(sum.load(false, 0))>{sum.load(from_d, entry),
                                                         terms.column(from_d, entry)};
        },
        [&](bool exists, bool from_d, auto weight, auto term) {
            if (exists) {
                const u32 at = is_short ? position_of<SHORT_ROW>(term.where, columns)
                                        : position_of<MEDIUM>(term.where, columns);
                sum.add(states[at], from_d, weight, term.value);
            }
            __syncwarp();
            return true;
        });
    for (u32 at = lane; at < count; at += WARP) sum.finish(entries.start + at, states[at]);
}

// A block sums one of the `pieces`, which are each a large row and a number within it.
template <class Sum>
DEVICE void sum_in_block(const Terms& terms, const Pattern& c, const Column* pieces,
                         const Sum& sum) {
    using State = decltype(sum.start(0));
    // The widest types take a piece in two halves.
    constexpr u32 PART = sizeof(State) + sizeof(Column) > 12 ? PIECE / 2 : PIECE;
    __shared__ State states[PART];
    __shared__ Column columns[PART];
    struct Term {
        decltype(sum.weigh(false, 0)) weight;
        decltype(sum.load(false, 0)) value;
        u32 position;
        bool from_d;
    };
    const u64 row = pieces[2 * u64(blockIdx.x)];
    const Range entries = c.row(row);
    const u64 first = entries.start + pieces[2 * u64(blockIdx.x) + 1] * u64(PIECE);

    for (u64 start = first; start < min(first + PIECE, entries.end); start += PART) {
        const u32 count = u32(min(entries.end - start, u64(PART)));
        __syncthreads();
        for (u32 at = threadIdx.x; at < count; at += BLOCK)
            states[at] = sum.start(start + at), columns[at] = c.column(start + at);
        __syncthreads();
        walk_in_block<true>(
            terms, row, {count < entries.length(), columns[0], u64(columns[count - 1]) + 1},
            [&](bool from_d, u64 factor, u64 entry) {
                return Term{sum.load_weight(from_d, factor), sum.load(from_d, entry), 0, from_d};
            },
            [&](Term(&found)[STEPS], const Column(&wanted)[STEPS]) {
#pragma unroll
                for (Term& term : found) term.weight = sum.scaled(term.from_d, term.weight);
                // Searches in step hide each other's latency.
                for (u32 left = count, half; (half = left / 2) > 0; left -= half)
#pragma unroll
                    for (u32 step = 0; step < STEPS; ++step)
                        if (columns[found[step].position + half] <= wanted[step])
                            found[step].position += half;
            },
            [&](const Term& term) {
                sum.add(states[term.position], term.from_d, term.weight, term.value);
            });
        for (u32 at = threadIdx.x; at < count; at += BLOCK) sum.finish(start + at, states[at]);
    }
}
