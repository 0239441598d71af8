// The values of α·A·B + β·D, on a pattern whose rows are counted.
// Variants: scalar width
//
// Every kernel rounds each term and adds it in the same order, so the choice never shows.

#include "expanding.cuh"
#include "merging.cuh"
#include "pairs.cuh"
#include "scalar.cuh"
#include "summing.cuh"

struct Product {
    Coefficient alpha, beta;
    const T *a, *b, *d;
    T* values;

    DEVICE T start(u64) const { return T{}; }
    DEVICE T load_weight(bool from_d, u64 factor) const { return *(from_d ? d : a + factor); }
    DEVICE T scaled(bool from_d, T loaded) const {
        return from_d ? beta.get() : scale(alpha.get(), loaded);
    }
    DEVICE T weigh(bool from_d, u64 factor) const {
        return scaled(from_d, from_d ? T{} : a[factor]);
    }
    DEVICE T load(bool from_d, u64 entry) const { return (from_d ? d : b)[entry]; }
    DEVICE void finish(u64 entry, T sum) const { values[entry] = sum; }

    // β scales as a coefficient does, and an entry of A multiplies.
    DEVICE T term(bool from_d, T weight, T value) const {
        return from_d ? scale(weight, value) : weight * value;
    }

    DEVICE void add(T& sum, bool from_d, T weight, T value) const {
        sum = sum + term(from_d, weight, value);
    }
};

// Also writes the rows' columns, unless those are null.
KERNEL merge_small_rows(Terms terms, Pattern c, Product product, Column* columns) {
    __shared__ Staging<Column> column_stagings[MERGING_BLOCK / WARP];
    __shared__ Staging<T> value_stagings[MERGING_BLOCK / WARP];
    const u32 warp = threadIdx.x / WARP;
    const u64 row = global_thread();
    Merger merger(terms, row);
    T weights[SUMMANDS];
#pragma unroll
    for (u32 at = 0; at < SUMMANDS; ++at)
        if (merger.heads[at] != NO_COLUMN)
            weights[at] = product.weigh(merger.is_addend(at), merger.first_factor + at);

    auto step = [&](u32 number) {
        // Loading all the terms first keeps those loads in flight together.
        T values[SUMMANDS], sum{};
        bool exists[SUMMANDS] = {};
        column_stagings[warp].put(number, merger.take([&](u32 at, u32 entry) {
            values[at] = product.load(merger.is_addend(at), entry), exists[at] = true;
        }));
#pragma unroll
        for (u32 at = 0; at < SUMMANDS; ++at)
            if (exists[at]) product.add(sum, merger.is_addend(at), weights[at], values[at]);
        value_stagings[warp].put(number, sum);
    };
    in_stages(merger.is_small ? c.row(row) : Range{0, 0}, step, [&](u64 start, u32 count) {
        if (columns) column_stagings[warp].flush(columns, start, count);
        value_stagings[warp].flush(product.values, start, count);
    });
}

// Also writes the rows' columns, unless those are null.
KERNEL sum_modest_rows(Terms terms, Pattern c, Product product, Column* columns, const Column* rows,
                       u64 len) {
    struct Room {
        T terms[MODEST_TERMS];
        // The terms' keys in order, and where each entry's start among them.
        alignas(16) u32 keys[MODEST_TERMS];
        u16 starts[MODEST_TERMS + 1];
    };
    __shared__ Room rooms[EXPANDING_BLOCK / WARP];
    Room& room = rooms[threadIdx.x / WARP];
    const u32 lane = threadIdx.x % WARP;
    if (global_thread() / WARP >= len) return;
    const u64 row = rows[global_thread() / WARP];
    const Range entries = c.row(row);
    const Expansion expansion(terms, row);
    const u64 factor = expansion.factors.start + lane;
    const T own_weight = product.weigh(factor >= expansion.factors.end, factor);

    expansion.list(
        [&](bool from_d, u32 entry) { return product.load(from_d, entry); },
        [&](u32 number, u32 owner, bool from_d, T value) {
            room.terms[number] = product.term(from_d, from_lane(own_weight, owner), value);
        },
        [&](auto& keys) {
            constexpr u32 KEYS = sizeof(keys) / sizeof(u32);
            find_entries(keys, [&](u32 entry, u32 rank, u32) { room.starts[entry] = u16(rank); });
#pragma unroll
            for (u32 at = 0; at < KEYS; ++at) room.keys[lane * KEYS + at] = keys[at];
        });
    if (lane == 0) room.starts[entries.length()] = u16(expansion.total);
    __syncwarp();

    for (u32 entry = lane; entry < u32(entries.length()); entry += WARP) {
        const u32 start = room.starts[entry], end = room.starts[entry + 1];
        T sum{};
#pragma unroll 1
        for (u32 rank = start; rank < end; ++rank)
            sum = sum + room.terms[room.keys[rank] % MODEST_TERMS];
        product.finish(entries.start + entry, sum);
        if (columns) columns[entries.start + entry] = room.keys[start] >> TERM_BITS;
    }
}

KERNEL sum_medium_rows(Terms terms, Pattern c, Product product, u64 most, const Column* rows,
                       u64 len) {
    const u64 at = global_thread() / WARP;
    if (at < len) sum_in_warp(terms, c, rows[at], u32(most), product);
}

KERNEL sum_pieces(Terms terms, Pattern c, Product product, const Column* pieces) {
    sum_in_block(terms, c, pieces, product);
}

// A block forms the terms of a tile side by side, and each thread then adds up those of its
// entries. Only the last entry can reach past the first batch.
KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 4 : 6) sum_pairs(Product product, Pairs pairs) {
    constexpr u32 TURNS = PAIR_BATCH / BLOCK;
    __shared__ T terms[PAIR_BATCH];
    __shared__ u16 starts[PAIR_BATCH];
    const PairTile first = pairs.tiles[blockIdx.x], end = pairs.tiles[blockIdx.x + 1];
    const u32 count = end.entry - first.entry, length = end.term - first.term;
    const T alpha = product.alpha.get();
    if (count == 0) return;

    auto form_terms = [&](u32 batch, auto meanwhile) {
        u32 factors[TURNS], entries[TURNS];
#pragma unroll
        for (u32 turn = 0; turn < TURNS; ++turn) {
            const u32 term = first.term + min(batch + turn * BLOCK + threadIdx.x, length - 1);
            factors[turn] = pairs.factors[term], entries[turn] = pairs.entries[term];
        }
        meanwhile();
        T formed[TURNS];
#pragma unroll
        for (u32 turn = 0; turn < TURNS; ++turn)
            formed[turn] = scale(alpha, product.a[widen(factors[turn], first.factor)]) *
                           product.b[entries[turn]];
#pragma unroll
        for (u32 turn = 0; turn < TURNS; ++turn) terms[turn * BLOCK + threadIdx.x] = formed[turn];
        __syncthreads();
    };
    auto add_up = [&](T sum, u32 at, u32 last) {
#pragma unroll 1
        for (; at + 4 <= last; at += 4)
            sum = sum + terms[at] + terms[at + 1] + terms[at + 2] + terms[at + 3];
#pragma unroll
        for (u32 left = 0; left < 3; ++left)
            if (at + left < last) sum = sum + terms[at + left];
        return sum;
    };

    form_terms(0, [&] {
        u16 own[TURNS];
#pragma unroll
        for (u32 turn = 0, at = threadIdx.x; turn < TURNS; ++turn, at += BLOCK)
            if (at <= count) own[turn] = pairs.starts[first.entry + at];
#pragma unroll
        for (u32 turn = 0, at = threadIdx.x; turn < TURNS; ++turn, at += BLOCK)
            if (at <= count) starts[at] = own[turn] - first.term;
    });
    T sum{};
#pragma unroll 1
    for (u32 at = threadIdx.x; at < count; at += BLOCK)
        product.values[first.entry + at] = sum =
            add_up(T{}, starts[at], min(u32(starts[at + 1]), PAIR_BATCH));
#pragma unroll 1
    for (u32 batch = PAIR_BATCH; batch < length; batch += PAIR_BATCH) {
        __syncthreads();
        form_terms(batch, [] {});
        if (threadIdx.x == (count - 1) % BLOCK)
            product.values[end.entry - 1] = sum = add_up(sum, 0, min(length - batch, PAIR_BATCH));
    }
}
