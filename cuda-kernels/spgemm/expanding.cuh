// A modest row of a product: a warp lists all its terms, and sorts them by column in its registers.
//
// A term's key is its column and then its number, so each entry's terms stay in order.
#pragma once

#include "products.cuh"
#include "sorting.cuh"

EXPORTED u32 EXPANDING_BLOCK = 128;
constexpr u32 TERM_BITS = 8, MODEST_TERMS = 1 << TERM_BITS, NO_TERM = ~0u;

// One thread's verdict on a row.
DEVICE bool is_modest(const Terms& terms, u64 row) {
    const Range factors = terms.a.row(row);
    if (!terms.is_narrow() || terms.b.cols > NO_TERM >> TERM_BITS ||
        factors.length() + terms.d.exists() > WARP)
        return false;
    u64 total = terms.d.exists() ? terms.d.row(row).length() : 0;
    constexpr u32 IN_FLIGHT = 8;
    const Column* named = terms.a.columns + factors.start;
    for (int left = int(factors.length()); left > 0 && total <= MODEST_TERMS;
         left -= IN_FLIGHT, named += IN_FLIGHT) {
        uint2 ranges[IN_FLIGHT];
#pragma unroll
        for (int at = 0; at < IN_FLIGHT; ++at)
            ranges[at] = terms.narrow_summand(__ldg(named + min(at, left - 1)));
#pragma unroll
        for (int at = 0; at < IN_FLIGHT; ++at)
            total += u64(ranges[at].y - ranges[at].x) * (at < left);
    }
    return total <= MODEST_TERMS;
}

// Each lane has one summand. The whole warp must make each call.
struct Expansion {
    const Terms& terms;
    const Range factors;
    // The number of the term after this lane's last, and what takes a term's number to its entry.
    u32 end, shift, total;

    DEVICE Expansion(const Terms& terms, u64 row) : terms(terms), factors(terms.a.row(row)) {
        const Warp warp;
        const Range own = terms.summand(row, factors, factors.start + warp.lane, {});
        end = warp.scan(u32(own.length())), shift = u32(own.end) - end;
        total = warp.broadcast(end, WARP - 1);
    }

    // Gives `use` the keys. Before that, it calls `load(from_d, entry)` and then `keep(number,
    // summand's lane, from_d, loaded)` for each term.
    template <u32 KEYS, class Load, class Keep, class Use>
    DEVICE void expand(Load load, Keep keep, Use use) const {
        const u32 lane = threadIdx.x % WARP, addend = u32(factors.length());
        u32 owners[KEYS], keys[KEYS];
        decltype(load(false, 0)) loaded[KEYS];
#pragma unroll
        for (u32 at = 0; at < KEYS; ++at) {
            // Past the end, the last term again keeps the loads free of conditions.
            const u32 number = min(at * WARP + lane, total - 1);
            u32& owner = owners[at] = 0;
#pragma unroll
            for (u32 half = WARP / 2; half > 0; half /= 2)
                if (__shfl_sync(ALL_LANES, end, owner + half - 1) <= number) owner += half;
            const u32 entry = __shfl_sync(ALL_LANES, shift, owner) + number;
            keys[at] = u32(terms.stored_column(owner == addend, entry));
            loaded[at] = load(owner == addend, entry);
        }
        start_loads();
#pragma unroll
        for (u32 at = 0, number = lane; at < KEYS; ++at, number += WARP) {
            const u32 column = u32(terms.without_base(owners[at] == addend, keys[at]));
            keys[at] = number < total ? column << TERM_BITS | number : NO_TERM;
            keep(number, owners[at], owners[at] == addend, loaded[at]);
        }
        use(keys);
    }

    // Does nothing if there are no terms.
    template <class Load, class Keep, class Use>
    DEVICE void list(Load load, Keep keep, Use use) const {
        if (total > 4 * WARP) expand<MODEST_TERMS / WARP>(load, keep, use);
        else if (total > 2 * WARP) expand<4>(load, keep, use);
        else if (total > 0) expand<2>(load, keep, use);
    }

    template <class Use>
    DEVICE void list_keys(Use use) const {
        list([](bool, u32) { return false; }, [](auto...) {}, use);
    }
};

// How many entries there are, which a hash set tells sooner than a sort. The whole warp must call.
template <u32 KEYS>
DEVICE u32 count_entries(const u32 (&keys)[KEYS], uint4 (&room)[MODEST_TERMS]) {
    constexpr u32 SLOTS = 4 * KEYS * WARP;
    u32* table = reinterpret_cast<u32*>(room);
    const Warp warp;
    warp.sync();
#pragma unroll
    for (u32 at = 0; at < KEYS; ++at) room[at * WARP + warp.lane] = {~0u, ~0u, ~0u, ~0u};
    warp.sync();
    u32 count = 0;
#pragma unroll
    for (const u32 key : keys) {
        const u32 column = key >> TERM_BITS;
        u32 seen = column;
        for (u32 slot = __umulhi(column * 0x9e3779b1u, SLOTS); key != NO_TERM;
             slot = (slot + 1) % SLOTS) {
            seen = atomicCAS(table + slot, NO_TERM, column);
            if (seen == NO_TERM || seen == column) break;
        }
        count += __popc(warp.vote(seen == NO_TERM));
    }
    return count;
}

// Sorts the keys, whose ranks then count through a lane's first, and calls `start(entry, rank,
// column)` for the first term of each entry. The whole warp must call.
template <u32 KEYS, class Start>
DEVICE void find_entries(u32 (&keys)[KEYS], Start start) {
    const Warp warp;
    sort_keys(keys);
    u32 previous = __shfl_up_sync(ALL_LANES, keys[KEYS - 1], 1), firsts = 0;
    if (warp.lane == 0) previous = NO_TERM;
#pragma unroll
    for (u32 at = 0; at < KEYS; previous = keys[at++])
        firsts |= u32(keys[at] != NO_TERM && (keys[at] ^ previous) >> TERM_BITS) << at;
    const u32 through = warp.scan(__popc(firsts));
#pragma unroll
    for (u32 at = 0, entry = through - __popc(firsts); at < KEYS; ++at)
        if (firsts >> at & 1) start(entry++, warp.lane * KEYS + at, keys[at] >> TERM_BITS);
}
