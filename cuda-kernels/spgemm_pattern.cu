// The pattern of A·B + D: each row is counted, and later found again and written in order.
// Variants: width
//
// Small and medium rows use a hash set in shared memory, which is then sorted. Large rows use a
// bitmap over successive windows of columns, which comes out sorted.

#include "products.cuh"

// The rows of each class. A medium row that turns out large is in both lists.
struct Classes {
    Column *small, *medium, *large;
    struct Lengths {
        u64 small, medium, large;
    }* lengths;
};

// Leaves in `counts` a bound on each row's columns, or MEDIUM if that is less.
KERNEL classify_rows(Terms terms, Classes classes, Column* counts) {
    u64 row = global_thread(), bound = 0;
    if (row < terms.a.rows) {
        Range factors = terms.a.row(row);
        if (factors.length() > SMALL) bound = MEDIUM;
        for (u64 factor = factors.start; factor < terms.summands_end(factors) && bound < MEDIUM;
             ++factor)
            bound += terms.summand(row, factors, factor, {}).length();
        counts[row] = Column(min(bound, u64(MEDIUM)));
    }
    append(bound > 0 && bound <= SMALL, Column(row), classes.small, &classes.lengths->small);
    append(bound > SMALL, Column(row), classes.medium, &classes.lengths->medium);
}

constexpr Column EMPTY = ~Column(0);

// Returns how many columns a row has, or more than `bound` if it gave up. Writes them, unsorted,
// to `found` if that is not null. `table` needs room for twice `bound`, rounded up.
template <u32 SIZE>
DEVICE u32 hash_row(const Terms& terms, Group<SIZE> group, u64 row, u32 bound, Column* table,
                    Column* found) {
    // The last batch may add SIZE columns beyond the bound.
    const u32 slots = next_power_of_two(2 * max(bound, SIZE)), shift = __clz(slots) + 1;
    group.sync();
    for (u32 slot = group.lane; slot < slots; slot += SIZE) table[slot] = EMPTY;
    group.sync();

    u32 count = 0;
    terms.for_each(group, row, {}, 0, 1, [&](const Term& term) {
        Column previous = term.column;
        for (u32 slot = u32(term.column) * 0x9e3779b1u >> shift; term.exists;
             slot = (slot + 1) & (slots - 1)) {
            previous = atomicCAS(table + slot, EMPTY, term.column);
            if (previous == EMPTY || previous == term.column) break;
        }
        const bool is_new = term.exists && previous == EMPTY;
        const u32 new_lanes = group.vote(is_new);
        if (found && is_new) found[count + group.rank(new_lanes)] = term.column;
        count += __popc(new_lanes);
        return count <= bound;
    });
    return count;
}

// A bitonic sort of `columns`, carried out in `keys`.
template <u32 SIZE>
DEVICE void sort_row(Group<SIZE> group, Column* columns, u32 count, Column* keys) {
    const u32 padded = next_power_of_two(count);
    group.sync();
    for (u32 at = group.lane; at < padded; at += SIZE) keys[at] = at < count ? columns[at] : EMPTY;
    for (u32 run = 2; run <= padded; run *= 2) {
        for (u32 gap = run / 2; gap > 0; gap /= 2) {
            group.sync();
            for (u32 pair = group.lane; pair < padded / 2; pair += SIZE) {
                u32 low = 2 * pair - (pair & (gap - 1));
                Column a = keys[low], b = keys[low + gap];
                if ((a > b) == ((low & run) == 0)) keys[low] = b, keys[low + gap] = a;
            }
        }
    }
    group.sync();
    for (u32 at = group.lane; at < count; at += SIZE) columns[at] = keys[at];
}

template <u32 SIZE, u32 MOST>
DEVICE void count_hashed(const Terms& terms, const Column* rows, u64 len, Classes classes,
                         Column* counts) {
    __shared__ Column tables[GROUP_BLOCK / SIZE][2 * MOST];
    Group<SIZE> group;
    for (u64 at = global_thread() / SIZE; at < len; at += u64(gridDim.x) * (GROUP_BLOCK / SIZE)) {
        Column row = rows[at];
        u32 count =
            hash_row(terms, group, row, u32(counts[row]), tables[threadIdx.x / SIZE], nullptr);
        if (group.lane != 0) continue;
        if (count <= MOST) counts[row] = count;
        else classes.large[atomicAdd(&classes.lengths->large, 1ull)] = row;
    }
}

template <u32 SIZE, u32 MOST>
DEVICE void fill_hashed(const Terms& terms, const Column* rows, u64 len, Indices offsets,
                        Column* columns) {
    __shared__ Column tables[GROUP_BLOCK / SIZE][2 * MOST];
    Group<SIZE> group;
    u64 at = global_thread() / SIZE;
    if (at >= len) return;
    u64 row = rows[at], start = offsets[row], count = offsets[row + 1] - start;
    if (count > MOST) return;
    Column* table = tables[threadIdx.x / SIZE];
    hash_row(terms, group, row, u32(count), table, columns + start);
    sort_row(group, columns + start, u32(count), table);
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
    constexpr u32 WARPS = BLOCK / WARP;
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
        terms.for_each(warp, row, {limited, low, low + width}, threadIdx.x / WARP, WARPS,
                       [&](const Term& term) {
                           u32 bit = u32(term.column - low);
                           if (term.exists) atomicOr(&bitmap[bit / 32], 1u << bit % 32);
                           return true;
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

// The counting kernels read the lists' lengths on the device, so any grid serves.

KERNEL count_small(Terms terms, Classes classes, Column* counts) {
    count_hashed<SMALL_GROUP, SMALL>(terms, classes.small, classes.lengths->small, classes, counts);
}

KERNEL count_medium(Terms terms, Classes classes, Column* counts) {
    count_hashed<WARP, MEDIUM>(terms, classes.medium, classes.lengths->medium, classes, counts);
}

KERNEL count_large(Terms terms, Classes classes, Column* counts, u64 words) {
    for (u64 at = blockIdx.x; at < classes.lengths->large; at += gridDim.x) {
        u64 count = mark_row(terms, classes.large[at], u32(words), nullptr);
        if (threadIdx.x == 0) counts[classes.large[at]] = Column(count);
    }
}

KERNEL fill_small(Terms terms, const Column* rows, u64 len, Indices offsets, Column* columns) {
    fill_hashed<SMALL_GROUP, SMALL>(terms, rows, len, offsets, columns);
}

KERNEL fill_medium(Terms terms, const Column* rows, u64 len, Indices offsets, Column* columns) {
    fill_hashed<WARP, MEDIUM>(terms, rows, len, offsets, columns);
}

KERNEL fill_large(Terms terms, const Column* rows, u64 words, Indices offsets, Column* columns) {
    mark_row(terms, rows[blockIdx.x], u32(words), columns + offsets[rows[blockIdx.x]]);
}
