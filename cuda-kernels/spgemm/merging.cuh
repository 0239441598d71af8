// A small row of a product, merged by one thread. Its columns come out in order.
#pragma once

#include "products.cuh"

EXPORTED u32 MERGING_BLOCK = 128;
// D's row, if there is one, takes the last place.
EXPORTED u32 SUMMANDS = 8;
constexpr u32 LAST = SUMMANDS - 1;
// A thread comes back to each summand for each of its terms. The caches bear that for many terms
// only if neighbouring threads read neighbouring entries.
EXPORTED u32 FEW_TERMS = 40;
constexpr u32 MOST_TERMS = 96, NEARBY = 1024;

// With more entries to a row of A, its few small rows would take longer by themselves than with the
// rest.
constexpr u32 MOSTLY_SHORT = 12;

// Every array is indexed by constants once the loops are unrolled, so all stay in registers.
struct Merger {
    const Terms& terms;
    u64 first_factor;
    bool is_small;
    // Whether any small row in the warp has summands in the second half.
    bool uses_all;
    u32 next[SUMMANDS], ends[SUMMANDS];
    // In B's base.
    Column heads[SUMMANDS];

    // The whole warp must call, with consecutive rows from a multiple of 32 on. A row that is not
    // small, or does not exist, has no columns here.
    DEVICE Merger(const Terms& terms, u64 row) : terms(terms) {
        const Range factors = row < terms.a.rows ? terms.a.row(row) : Range{0, 0};
        first_factor = factors.start;
        is_small = row < terms.a.rows && factors.length() + terms.d.exists() <= SUMMANDS &&
                   terms.is_narrow() && terms.a.nnz <= MOSTLY_SHORT * terms.a.rows;
        const u32 count = is_small ? u32(factors.length()) : 0;
        uint2 ranges[SUMMANDS] = {};
        if (terms.a.nnz > 0 && __any_sync(ALL_LANES, is_small)) {
            // Any entry stands in for one that the row lacks, so that no load has a condition.
            Column named[SUMMANDS];
#pragma unroll
            for (u32 at = 0; at < SUMMANDS; ++at)
                named[at] = terms.a.columns[at < count ? factors.start + at : 0];
            start_loads();
#pragma unroll
            for (u32 at = 0; at < SUMMANDS; ++at) ranges[at] = terms.narrow_summand(named[at]);
        }
        u64 total = 0;
#pragma unroll
        for (u32 at = 0; at < SUMMANDS; ++at) {
            next[at] = at < count ? ranges[at].x : 0, ends[at] = at < count ? ranges[at].y : 0;
            if (is_small && is_addend(at))
                next[at] = terms.d.offsets.low_word(row),
                ends[at] = terms.d.offsets.low_word(row + 1);
            total += ends[at] - next[at];
        }
        const bool is_near = next[1] - exchange(next[1], 1) + NEARBY < 2 * NEARBY;
        const bool is_regular = __popc(Warp().vote(is_near && count > 1)) >= WARP / 2;
        is_small = is_small && total <= (is_regular ? MOST_TERMS : FEW_TERMS);
        uses_all = __any_sync(ALL_LANES, is_small && count > SUMMANDS / 2) || terms.d.exists();
#pragma unroll
        for (u32 at = 0; at < SUMMANDS; ++at) heads[at] = is_small ? head(at) : NO_COLUMN;
    }

    DEVICE bool is_addend(u32 at) const { return at == LAST && terms.d.exists(); }

    DEVICE Column head(u32 at) const {
        if (next[at] >= ends[at]) return NO_COLUMN;
        if (is_addend(at)) return terms.d.column(next[at]) + Column(terms.b.base);
        return __ldg(terms.b.columns + next[at]);
    }

    // Returns the next column, or NO_COLUMN, and calls `visit(summand, entry)` for its terms.
    template <class Visit>
    DEVICE Column take(Visit visit) {
        Column lowest = heads[0];
#pragma unroll
        for (u32 at = 1; at < SUMMANDS; ++at) lowest = min(lowest, heads[at]);
        const Column wanted = lowest == NO_COLUMN ? 0 : lowest;
#pragma unroll
        for (u32 at = 0; at < SUMMANDS; ++at) {
            if (at == SUMMANDS / 2 && !uses_all) break;
            if (heads[at] != wanted) continue;
            visit(at, next[at]++);
            heads[at] = head(at);
        }
        return lowest == NO_COLUMN ? NO_COLUMN : lowest - Column(terms.b.base);
    }
};

// Collects a few items from each lane of a warp, so that a row's are written side by side.
template <class Item>
struct Staging {
    static constexpr u32 DEPTH = 8;
    // Padded, so that neither writing nor reading meets a bank twice.
    Item items[DEPTH][WARP + WARP / DEPTH];

    DEVICE void put(u32 step, Item item) { items[step][threadIdx.x % WARP] = item; }

    // Writes each lane's first `count` items from its `start` on. The whole warp must call.
    DEVICE void flush(Item* to, u64 start, u32 count) {
        Warp warp;
        warp.sync();
        const u64 both = start << 8 | min(count, DEPTH);
#pragma unroll
        for (u32 first = 0; first < WARP; first += WARP / DEPTH) {
            const u32 owner = first + warp.lane / DEPTH, step = warp.lane % DEPTH;
            const u64 own = warp.broadcast(both, owner);
            if (step < u32(own & 0xff)) to[(own >> 8) + step] = items[step][owner];
        }
        warp.sync();
    }
};

// Calls `step(number)` for each of the `entries` of a lane's row, and `flush(start, count)` after
// every few. The whole warp must call, and all its lanes flush together.
template <class Step, class Flush>
DEVICE void in_stages(Range entries, Step step, Flush flush) {
    constexpr u32 DEPTH = Staging<Column>::DEPTH;
    for (u32 left = u32(entries.length()); __any_sync(ALL_LANES, left);) {
#pragma unroll 1
        for (u32 number = 0; number < min(left, DEPTH); ++number) step(number);
        flush(entries.end - left, left);
        left -= min(left, DEPTH);
    }
}
