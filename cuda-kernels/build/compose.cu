// Building a matrix from blocks, factors or diagonals. Its rows are counted, and then filled.
// Variants: scalar width

#include "matrix.cuh"
#include "scalar.cuh"

// The arrays of the new matrix.
struct Result {
    Indices offsets;
    Column* columns;
    T* values;

    DEVICE void set(u64 position, u64 column, T value) const {
        columns[position] = Column(column), values[position] = value;
    }
};

KERNEL add_lengths(Pattern block, u64 top, Indices counts) {
    const u64 row = global_thread();
    if (row < block.rows) counts.set(top + row, counts[top + row] + block.row(row).length());
}

// `filled` counts each row's entries to the left of the block.
KERNEL place_block(Pattern block, const T* values, u64 top, u64 left, Indices filled, Result c) {
    for_each_entry(block.offsets, block.rows, block.nnz, [&](bool exists, u64 row, u64 entry) {
        if (!exists) return;
        const u64 start = c.offsets[top + row] + filled[top + row];
        c.set(start + entry - block.offsets[row], left + block.column(entry), values[entry]);
    });
}

KERNEL count_kron(Pattern a, Pattern b, Indices counts) {
    const u64 row = global_thread();
    if (row < a.rows * b.rows)
        counts.set(row, a.row(row / b.rows).length() * b.row(row % b.rows).length());
}

KERNEL fill_kron(Pattern a, const T* a_values, Pattern b, const T* b_values, Result c) {
    auto fill = [&](bool exists, u64 row, u64 position) {
        if (!exists) return;
        const Range repeated = b.row(row % b.rows);
        const u64 number = position - c.offsets[row];
        const u64 outer = a.offsets[row / b.rows] + number / repeated.length();
        const u64 inner = repeated.start + number % repeated.length();
        // A factor that is real must not turn the other's infinity into NaN.
        const T x = a_values[outer], y = b_values[inner];
        c.set(position, a.column(outer) * b.cols + b.column(inner),
              to_c64(x).im == 0 ? scale(x, y) : scale(y, x));
    };
    for_each_entry(c.offsets, a.rows * b.rows, a.nnz * b.nnz, fill);
}

// Ascending offsets of diagonals.
struct Diagonals {
    const i64* offsets;
    u64 count;

    // How many of them pass a row to the left of a column.
    DEVICE u64 before(u64 row, u64 column) const {
        const i64 limit = i64(column - row);
        return partition_point(0ull, count, [&](u64 at) { return offsets[at] < limit; });
    }
};

KERNEL count_diagonals(Diagonals all, u64 rows, u64 cols, Indices counts) {
    const u64 row = global_thread();
    if (row < rows) counts.set(row, all.before(row, cols) - all.before(row, 0));
}

KERNEL fill_diagonal(Diagonals all, u64 number, Stripe stripe, const T* values, u64 step,
                     Result c) {
    const u64 at = global_thread(), row = stripe.top + at;
    if (at < stripe.len)
        c.set(c.offsets[row] + number - all.before(row, 0), stripe.left + at, values[at * step]);
}
