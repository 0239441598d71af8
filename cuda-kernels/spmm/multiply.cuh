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

    // So many rows on from `first`. The host sees to it that they are less than 4 GiB apart.
    DEVICE const Stored* row_of_b(const Stored* first, Column row) const {
        return reinterpret_cast<const Stored*>(reinterpret_cast<const char*>(first) +
                                               u64(row) * u32(b.down * sizeof(Stored)));
    }
};
