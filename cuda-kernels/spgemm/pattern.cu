// The pattern of A·B + D: each row is counted, and later found again and written in order.
// Variants: width
//
// Small rows are merged, and modest rows sorted. Medium rows use a hash set in shared memory, and
// are then sorted. Large rows use a bitmap over successive windows of columns, which comes out
// sorted.

#include "expanding.cuh"
#include "merging.cuh"
#include "walks.cuh"

// All zero at first.
struct Lengths {
    u64 modest, medium, leading, large, pieces, listed_pieces;
};

// The modest rows, those that are more than that, those of them that follow no other, and those
// that turn out large.
struct Classes {
    Column *modest, *medium, *leading, *large;
    Lengths* lengths;
    // Whether each row of A has the columns of the one before, and each of B. Either may be null.
    const bool *repeats_in_a, *repeats_in_b;

    // Whether a row takes its columns from the one before, as the unknowns of a mesh's node can.
    // Such a row is never small, so the two are in one class.
    DEVICE bool follows(const Terms& terms, u64 row) const {
        constexpr u32 LONGEST_RUN = 12;
        return repeats_in_a && row < terms.a.rows && row % LONGEST_RUN > 0 && repeats_in_a[row] &&
               terms.a.row(row).length() > SUMMANDS;
    }
};

EXPORTED u32 COMPARING_LANES = 8;

KERNEL find_repeats(Pattern b, bool* repeats) {
    const u64 row = global_thread() / COMPARING_LANES;
    if (row >= b.rows) return;
    Group<COMPARING_LANES> group;
    const Range own = b.row(row), previous = row > 0 ? b.row(row - 1) : Range{0, 0};
    // A longer row makes a large row of the product, whose walk has no use for this.
    bool repeats_so_far = own.length() == previous.length() && own.length() <= MEDIUM;
    for (u64 at = group.lane; repeats_so_far && at < own.length(); at += COMPARING_LANES)
        repeats_so_far = b.column(own.start + at) == b.column(previous.start + at);
    const bool differs = group.vote(!repeats_so_far);
    if (group.lane == 0) repeats[row] = !differs;
}

// Counts the small rows, and lists the others.
KERNEL count_small(Terms terms, Classes classes, Column* counts) {
    const u64 row = global_thread();
    Merger merger(terms, row);
    u32 count = 0;
    while (merger.take([](u32, u32) {}) != NO_COLUMN) ++count;
    if (merger.is_small) counts[row] = count;
    const bool is_listed = row < terms.a.rows && !merger.is_small;
    const bool is_sorted = is_listed && is_modest(terms, row);
    append(is_sorted, Column(row), classes.modest, &classes.lengths->modest);
    const bool is_medium = is_listed && !is_sorted;
    append(is_medium, Column(row), classes.medium, &classes.lengths->medium);
    append(is_medium && !classes.follows(terms, row), Column(row), classes.leading,
           &classes.lengths->leading);
}

// It reads the list's length on the device, so any grid serves.
KERNEL count_modest(Terms terms, Classes classes, Column* counts) {
    __shared__ uint4 rooms[EXPANDING_BLOCK / WARP][MODEST_TERMS];
    const u64 len = classes.lengths->modest, warps = u64(gridDim.x) * (EXPANDING_BLOCK / WARP);
    for (u64 at = global_thread() / WARP; at < len; at += warps) {
        const Column row = classes.modest[at];
        u32 count = 0;
        Expansion(terms, row).list_keys([&](const auto& keys) {
            count = count_entries(keys, rooms[threadIdx.x / WARP]);
        });
        if (threadIdx.x % WARP == 0) counts[row] = count;
    }
}

KERNEL fill_modest(Terms terms, const Column* rows, u64 len, Indices offsets, Column* columns) {
    const u64 at = global_thread() / WARP;
    if (at >= len) return;
    Column* own = columns + offsets[rows[at]];
    Expansion(terms, rows[at]).list_keys([&](auto& keys) {
        find_entries(keys, [&](u32 entry, u32, u32 column) { own[entry] = column; });
    });
}

KERNEL fill_small(Terms terms, Indices offsets, Column* columns) {
    __shared__ Staging<Column> stagings[MERGING_BLOCK / WARP];
    Staging<Column>& staging = stagings[threadIdx.x / WARP];
    const u64 row = global_thread();
    Merger merger(terms, row);
    in_stages(
        merger.is_small ? Range{offsets[row], offsets[row + 1]} : Range{0, 0},
        [&](u32 step) { staging.put(step, merger.take([](u32, u32) {})); },
        [&](u64 start, u32 count) { staging.flush(columns, start, count); });
}

// Returns how many columns a row has, or more than MEDIUM if it gave up. Writes them, unsorted, to
// `found` if that is not null. The whole warp must call.
DEVICE u32 hash_row(const Terms& terms, const bool* repeats, u64 row, Column* found) {
    constexpr u32 SLOT_BITS = 10, SLOTS = 1 << SLOT_BITS;
    static_assert(SLOTS >= 2 * MEDIUM);
    __shared__ uint4 tables[WALKING_BLOCK / WARP][SLOTS * sizeof(Column) / sizeof(uint4)];
    Warp warp;
    warp.sync();
#pragma unroll
    for (u32 at = 0; at < sizeof(tables[0]) / sizeof(uint4); at += WARP)
        tables[threadIdx.x / WARP][at + warp.lane] = {~0u, ~0u, ~0u, ~0u};
    warp.sync();
    Column* table = reinterpret_cast<Column*>(tables[threadIdx.x / WARP]);

    u32 count = 0;
    auto insert = [&](bool exists, bool, bool, Column column) {
        // Steps of a length of the column's own keep collisions from piling up. Most terms find
        // their column there already, and need no atomic.
        const u32 hash = u32(column) * 0x9e3779b1u, step = hash >> 12 | 1;
        bool is_new = false;
        for (u32 slot = hash >> (32 - SLOT_BITS); __any_sync(ALL_LANES, exists);
             slot = (slot + step) % SLOTS) {
            Column seen = static_cast<volatile Column*>(table)[slot];
            if (exists && seen == NO_COLUMN)
                is_new = (seen = atomicCAS(table + slot, NO_COLUMN, column)) == NO_COLUMN;
            exists = exists && !is_new && seen != column;
        }
        const u32 new_lanes = warp.vote(is_new);
        if (found && is_new) found[count + warp.rank(new_lanes)] = column;
        count += __popc(new_lanes);
        return count <= MEDIUM;
    };
    walk_in_warp<true>(
        terms, repeats, row, [](bool, u64) { return false; },
        [&](bool from_d, u32 entry) { return terms.column(from_d, entry); }, insert);
    return count;
}

// It reads the list's length on the device, so any grid serves.
KERNEL count_medium(Terms terms, Classes classes, Column* counts) {
    const u64 len = classes.lengths->leading;
    for (u64 at = global_thread() / WARP; at < len; at += u64(gridDim.x) * (WALKING_BLOCK / WARP)) {
        Column row = classes.leading[at];
        const u32 count =
            terms.is_narrow() ? hash_row(terms, classes.repeats_in_b, row, nullptr) : MEDIUM + 1;
        if (threadIdx.x % WARP > 0) continue;
        do {
            if (count <= MEDIUM) counts[row] = count;
            else classes.large[atomicAdd(&classes.lengths->large, 1ull)] = row;
        } while (classes.follows(terms, ++row));
    }
}

KERNEL fill_medium(Terms terms, Classes classes, u64 len, Indices offsets, Column* columns) {
    const u64 at = global_thread() / WARP;
    if (at >= len) return;
    u64 row = classes.leading[at];
    const u64 start = offsets[row], count = offsets[row + 1] - start;
    if (terms.is_large(count)) return;
    Column* own = columns + start;
    hash_row(terms, classes.repeats_in_b, row, own);
    sort_in_warp(own, u32(count));
    __syncwarp();
    for (Column* next = own + count; classes.follows(terms, ++row); next += count)
        for (u32 entry = threadIdx.x % WARP; entry < count; entry += WARP) next[entry] = own[entry];
}

// The row's lowest column from `low` on, or all ones. The whole block must call.
DEVICE u64 next_column(const Terms& terms, u64 row, u64 low) {
    const Range factors = terms.a.row(row);
    u64 lowest = ~0ull;
    for (u64 factor = factors.start + threadIdx.x; factor < terms.summands_end(factors);
         factor += BLOCK) {
        Range rest = terms.summand(row, factors, factor, {true, low, terms.b.cols});
        if (rest.length() == 0) continue;
        Column first =
            factor < factors.end ? terms.b.column(rest.start) : terms.d.column(rest.start);
        lowest = min(lowest, u64(first));
    }
    return reduce_block(lowest, cub::Min());
}

// Returns how many columns a row has, and writes them to `columns` if that is not null.
// The whole block must call, with `words` words of dynamic shared memory.
DEVICE u64 mark_row(const Terms& terms, u64 row, u32 words, Column* columns) {
    extern __shared__ u32 bitmap[];

    Warp warp;
    const u64 width = u64(words) * 32;
    const bool limited = terms.b.cols > width;
    // Each warp reads back a run of the words.
    const u32 run = u32(divide_up(words, BLOCK)) * WARP, run_start = threadIdx.x / WARP * run;
    const u32 run_end = min(run_start + run, words);

    u64 count = 0;
    for (u64 low = limited ? next_column(terms, row, 0) : 0; low < terms.b.cols;
         low = limited ? next_column(terms, row, low + width) : width) {
        __syncthreads();
        for (u32 word = threadIdx.x; word < words; word += BLOCK) bitmap[word] = 0;
        __syncthreads();
        walk_in_block<false>(
            terms, row, {limited, low, low + width}, [](bool, u64, u64) { return 0u; },
            [&](u32(&bits)[STEPS], const Column(&found)[STEPS]) {
#pragma unroll
                for (u32 step = 0; step < STEPS; ++step) bits[step] = u32(found[step] - low);
            },
            [&](u32 bit) {
                // Where rows fill up, most terms find their bit set, and need no atomic.
                if (!(static_cast<volatile u32*>(bitmap)[bit / 32] >> bit % 32 & 1))
                    atomicOr(&bitmap[bit / 32], 1u << bit % 32);
            });
        __syncthreads();

        u64 own = 0, total;
        for (u32 word = run_start + warp.lane; word < run_end; word += WARP)
            own += __popc(bitmap[word]);
        u64 position = count + warp.broadcast(scan_block(own, total), 0);
        count += total;
        for (u32 first = run_start; columns && first < run_end; first += WARP) {
            u32 word = first + warp.lane, bits = word < run_end ? bitmap[word] : 0;
            if (!warp.vote(bits)) continue;
            u32 end = warp.scan(__popc(bits));
            for (Column* to = columns + position + end - __popc(bits); bits; bits &= bits - 1)
                *to++ = Column(low + word * 32 + __ffs(bits) - 1);
            position += warp.broadcast(end, WARP - 1);
        }
    }
    return count;
}

// It reads the list's length on the device, so any grid serves.
KERNEL count_large(Terms terms, Classes classes, Column* counts, u64 words) {
    for (u64 at = blockIdx.x; at < classes.lengths->large; at += gridDim.x) {
        const u64 count = mark_row(terms, classes.large[at], u32(words), nullptr);
        if (threadIdx.x > 0) continue;
        counts[classes.large[at]] = Column(count);
        atomicAdd(&classes.lengths->pieces, divide_up(count, PIECE));
    }
}

// Also lists each piece, as its row and its number there.
KERNEL fill_large(Terms terms, Classes classes, u64 words, Indices offsets, Column* columns,
                  Column* pieces) {
    const Column row = classes.large[blockIdx.x];
    const u64 count = divide_up(mark_row(terms, row, u32(words), columns + offsets[row]), PIECE);
    if (threadIdx.x > 0) return;
    pieces += 2 * atomicAdd(&classes.lengths->listed_pieces, count);
    for (u64 number = 0; number < count; ++number) *pieces++ = row, *pieces++ = Column(number);
}
