// The operands of C ← α·A·B + β·C for CSR.
#pragma once

#include "dense.cuh"
#include "matrix.cuh"

struct Operands {
    Coefficient alpha;
    Pattern a;
    const Stored* values;
    Grid b;
    Coefficient beta;
    Grid c;
    u64 cols;
    // The third dimension of a launch counts the products of a batch, whose operands are so many
    // elements apart.
    u64 values_step, b_step, c_step;

    DEVICE const Stored* own_values() const { return values + blockIdx.z * values_step; }
    DEVICE const Stored* own_b() const { return b.origin + blockIdx.z * b_step; }
    DEVICE Stored* own_c(u64 row, u64 column) const {
        return c.at(row, column) + blockIdx.z * c_step;
    }

    // The host sees to it that B's rows are less than 4 GiB apart, unless there is only one.
    DEVICE u32 bytes_down_b() const { return u32(b.down * sizeof(Stored)); }

    // So many rows on from `first`.
    DEVICE const Stored* row_of_b(const Stored* first, Column row) const {
        return reinterpret_cast<const Stored*>(reinterpret_cast<const char*>(first) +
                                               u64(row) * bytes_down_b());
    }

    // The `first` from which columns as A stores them count their rows.
    DEVICE const Stored* before_base(const Stored* in_first_row) const {
        return reinterpret_cast<const Stored*>(reinterpret_cast<const char*>(in_first_row) -
                                               u64(a.base) * bytes_down_b());
    }
};
