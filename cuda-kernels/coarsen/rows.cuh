// A level's matrices, of which a thread reads or makes one row.
#pragma once

#define COLUMN u32
#include "matrix.cuh"
#include "rounding.cuh"

DEVICE f64 size_of(T value) {
    const c64 parts = to_c64(value);
    return IS_COMPLEX ? hypot(parts.re, parts.im) : fabs(parts.re);
}

struct Matrix {
    Pattern pattern;
    const T* values;

    template <class Visit>
    DEVICE void for_each(u64 row, Visit visit) const {
        const Range own = pattern.row(row);
        for (u64 at = own.start; at < own.end; ++at) visit(pattern.column(at), values[at]);
    }

    DEVICE T diagonal(u64 row) const {
        const Range found = pattern.find(row, row);
        return found.length() ? values[found.start] : T{};
    }

    DEVICE f64 sum_of_sizes(u64 row) const {
        f64 sum = 0;
        for_each(row, [&](u32, T value) { sum += size_of(value); });
        return sum;
    }
};

// A matrix is made in two launches. The first has no offsets, and writes counts for columns.
struct Output {
    Indices offsets;
    u32* columns;
    T* values;

    // `fill` calls its argument with each column, in ascending order, and its value.
    template <class Fill>
    DEVICE void write_row(u64 row, Fill fill) const {
        u64 at = offsets.words ? offsets[row] : 0;
        fill([&](u64 column, T value) {
            if (offsets.words) columns[at] = u32(column), values[at] = value;
            ++at;
        });
        if (!offsets.words) columns[row] = u32(at);
    }
};

// A different number for each row, in no order.
DEVICE u32 shuffled(u32 row) {
    row = (row ^ row >> 16) * 0x7feb352du;
    row = (row ^ row >> 15) * 0x846ca68bu;
    return row ^ row >> 16;
}
