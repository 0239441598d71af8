// The values of α·A·B + β·D, on its known pattern.
// Variants: scalar width
//
// A group owns a piece of a row, whose columns and sums it keeps in shared memory. One summand
// has no column twice, so adding the summands in turn needs no atomics, and fixes the order.

#include "products.cuh"
#include "scalar.cuh"

struct Product {
    Terms terms;
    Coefficient alpha, beta;
    const T *a, *b, *d;
    Pattern c;
    T* values;
};

struct Work {
    const Column* rows;
    u64 len;
    // Entries in a piece: a multiple of four. Shared memory holds a piece for each group.
    u64 piece;
    // Groups that share a row's pieces. If one, rows of several pieces are left to another launch.
    u64 groups_per_row;
};

template <u32 SIZE>
DEVICE void sum_piece(const Product& product, u64 row, Range piece, bool whole_row, T* sums,
                      Column* columns) {
    Group<SIZE> group;
    const T alpha = product.alpha.get(), beta = product.beta.get();
    const u32 count = u32(piece.length());
    group.sync();
    for (u32 at = group.lane; at < count; at += SIZE) {
        columns[at] = product.c.column(piece.start + at);
        sums[at] = T{};
    }
    group.sync();

    const Window window{!whole_row, columns[0], u64(columns[count - 1]) + 1};
    product.terms.for_each(group, row, window, 0, 1, [&](const Term& term) {
        T value{};
        u32 at = 0;
        if (term.exists) {
            value = term.from_d ? scale(beta, product.d[term.entry])
                                : scale(alpha, product.a[term.factor]) * product.b[term.entry];
            for (u32 left = count; left > 1; left -= left / 2)
                if (columns[at + left / 2] <= term.column) at += left / 2;
        }
        const u32 leaders = group.vote(term.leads), own_turn = group.rank(leaders) + term.leads;
        for (u32 turn = 1; turn <= __popc(leaders); ++turn) {
            if (term.exists && turn == own_turn) sums[at] = sums[at] + value;
            group.sync();
        }
        return true;
    });
    for (u32 at = group.lane; at < count; at += SIZE) product.values[piece.start + at] = sums[at];
}

template <u32 SIZE>
DEVICE void sum_rows(const Product& product, const Work& work) {
    extern __shared__ T all_sums[];
    const u32 groups = GROUP_BLOCK / SIZE, own = threadIdx.x / SIZE;
    Column* all_columns = reinterpret_cast<Column*>(all_sums + groups * work.piece);

    u64 number = global_thread() / SIZE, share = 0;
    if (work.groups_per_row > 1)
        share = number % work.groups_per_row, number /= work.groups_per_row;
    if (number >= work.len) return;
    const u64 row = work.rows[number];
    const Range entries = product.c.row(row);
    const bool whole_row = entries.length() <= work.piece;
    if (!whole_row && work.groups_per_row == 1) return;

    for (u64 start = entries.start + share * work.piece; start < entries.end;
         start += work.groups_per_row * work.piece)
        sum_piece<SIZE>(product, row, {start, min(start + work.piece, entries.end)}, whole_row,
                        all_sums + own * work.piece, all_columns + own * work.piece);
}

KERNEL sum_small_rows(Product product, Work work) { sum_rows<SMALL_GROUP>(product, work); }

KERNEL sum_other_rows(Product product, Work work) { sum_rows<WARP>(product, work); }
