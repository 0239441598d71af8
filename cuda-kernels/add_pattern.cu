// The pattern of A + B, with a thread for each entry.
// Variants: width
//
// Call an entry of B *extra* if A has none in its place. Any entry's position in the sum is the
// number of A's entries before it, plus the number of extra ones before it.

#include "matrix.cuh"

struct Extras {
    // A bit for each entry of B.
    const u32* bits;
    // The bits set before each word.
    Indices before_word;

    DEVICE u64 before(u64 entry) const {
        u32 bit = entry % WARP;
        return before_word[entry / WARP] + (bit ? __popc(bits[entry / WARP] << (WARP - bit)) : 0);
    }

    DEVICE bool contains(u64 entry) const { return bits[entry / WARP] >> entry % WARP & 1; }
};

// The sum's columns, and the entries that make each value. An operand's `nnz` stands for none.
struct Outputs {
    Column* columns;
    Indices from_a, from_b;

    DEVICE void set(u64 position, Column column, u64 in_a, u64 in_b) const {
        columns[position] = column;
        from_a.set(position, in_a);
        from_b.set(position, in_b);
    }
};

KERNEL find_extras(Pattern a, Pattern b, u32* bits, Indices counts) {
    for_each_entry(b.offsets, b.rows, b.nnz, [&](bool exists, u64 row, u64 entry) {
        u32 word = Warp().vote(exists && a.find(row, b.column(entry)).length() == 0);
        if (exists && entry % WARP == 0) {
            bits[entry / WARP] = word;
            counts.set(entry / WARP, __popc(word));
        }
    });
}

KERNEL place_rows(Pattern a, Pattern b, Extras extras, Indices offsets) {
    u64 row = global_thread();
    if (row <= a.rows) offsets.set(row, a.offsets[row] + extras.before(b.offsets[row]));
}

KERNEL place_a(Pattern a, Pattern b, Extras extras, Outputs outputs) {
    for_each_entry(a.offsets, a.rows, a.nnz, [&](bool exists, u64 row, u64 entry) {
        if (!exists) return;
        Column column = a.column(entry);
        Range in_b = b.find(row, column);
        outputs.set(entry + extras.before(in_b.start), column, entry,
                    in_b.length() ? in_b.start : b.nnz);
    });
}

KERNEL place_extras(Pattern a, Pattern b, Extras extras, Outputs outputs) {
    for_each_entry(b.offsets, b.rows, b.nnz, [&](bool exists, u64 row, u64 entry) {
        if (!exists || !extras.contains(entry)) return;
        Column column = b.column(entry);
        outputs.set(a.lower_bound(a.row(row), column) + extras.before(entry), column, a.nnz, entry);
    });
}
