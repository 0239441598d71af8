// Walking the terms of one row of A·B + D.
#pragma once

#include "matrix.cuh"

// Rows fall into three classes by size, each with its own way of finding their columns.
// A small row has at most SMALL terms, and takes SMALL_GROUP lanes.
constexpr u32 SMALL = 64, SMALL_GROUP = 8;
// A medium row has at most MEDIUM columns, and takes a warp. The rest are large.
constexpr u32 MEDIUM = 512;
// Threads in a block of groups.
constexpr u32 GROUP_BLOCK = 128;

// One lane's term.
struct Term {
    bool exists, from_d;
    // Whether it is the first of its summand in this batch.
    bool leads;
    Column column;
    // Its entry in A, and its entry in B or D.
    u64 factor, entry;
};

// The columns [low, high) that matter, if not all do.
struct Window {
    bool limited;
    u64 low, high;
};

// A row's *summands* are the rows of B that its entries in A name, and then its row of D.
struct Terms {
    Pattern a, b, d;

    DEVICE u64 summands_end(Range factors) const { return factors.end + d.exists(); }

    // The entries, in B or D, of the summand at position `factor`.
    DEVICE Range summand(u64 row, Range factors, u64 factor, Window window) const {
        if (factor >= summands_end(factors)) return {0, 0};
        auto within = [&](const Pattern& pattern, u64 number) {
            Range entries = pattern.row(number);
            if (!window.limited) return entries;
            entries.start = pattern.lower_bound(entries, window.low);
            return Range{entries.start, pattern.lower_bound(entries, window.high)};
        };
        return factor < factors.end ? within(b, a.column(factor)) : within(d, row);
    }

    // Calls `visit(term)` in all lanes together, on batches of SIZE terms in order, until it
    // returns false. Lanes stay busy whatever the summands' lengths. Of every `shares` batches,
    // this group takes number `share`.
    template <u32 SIZE, class Visit>
    DEVICE void for_each(Group<SIZE> group, u64 row, Window window, u32 share, u32 shares,
                         Visit visit) const {
        // Keeps the sums in 32 bits. Only a walk that overflows its table meets longer summands.
        constexpr u64 LONGEST = 1 << 24;
        const Range factors = a.row(row);
        for (u64 chunk = factors.start; chunk < summands_end(factors); chunk += SIZE) {
            const Range own = summand(row, factors, chunk + group.lane, window);
            const u32 length = u32(min(own.length(), LONGEST)), end = group.scan(length);
            const u32 total = group.broadcast(end, SIZE - 1);
            const u64 shift = own.start - (end - length);

            for (u32 batch = share * SIZE; batch < total; batch += shares * SIZE) {
                u32 number = batch + group.lane, owner = 0, owner_start = 0;
#pragma unroll
                for (u32 step = SIZE / 2; step > 0; step /= 2) {
                    u32 passed = group.broadcast(end, owner + step - 1);
                    if (passed <= number) owner += step, owner_start = passed;
                }
                Term term{number < total, chunk + owner == factors.end};
                term.leads = term.exists && (group.lane == 0 || number == owner_start);
                term.factor = chunk + owner;
                term.entry = group.broadcast(shift, owner) + number;
                if (term.exists)
                    term.column = term.from_d ? d.column(term.entry) : b.column(term.entry);
                if (!visit(term)) return;
            }
        }
    }
};
