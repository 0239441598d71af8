// Products, maxima and minima of two matrices' elements.
// Variants: scalar width

#include "matrix.cuh"
#include "scalar.cuh"

KERNEL mark_shared(Pattern a, Pattern b, u32* marks) {
    for_each_entry(a.offsets, a.rows, a.nnz, [&](bool exists, u64 row, u64 entry) {
        if (exists) marks[entry] = u32(b.find(row, a.column(entry)).length());
    });
}

struct Factor {
    Pattern pattern;
    const T* values;

    DEVICE T at(u64 row, u64 column) const {
        const Range found = pattern.find(row, column);
        return found.length() ? values[found.start] : T{};
    }
};

// With a sign of zero, the product. Otherwise whichever is larger with that sign, or NaN.
KERNEL pair_values(Factor a, Factor b, i64 sign, Pattern c, T* values) {
    for_each_entry(c.offsets, c.rows, c.nnz, [&](bool exists, u64 row, u64 entry) {
        if (!exists) return;
        const T x = a.at(row, c.column(entry)), y = b.at(row, c.column(entry));
        const Real left = Real(sign) * real_part(x), right = Real(sign) * real_part(y);
        values[entry] = sign == 0 ? x * y : left > right || isnan(left) ? x : y;
    });
}
