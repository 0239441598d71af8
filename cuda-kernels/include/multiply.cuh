// The operands of C ← α·A·B + β·C for CSR.
#pragma once

#include "dense.cuh"
#include "matrix.cuh"

struct Operands {
    Coefficient alpha;
    Pattern a;
    const T* values;
    Grid b;
    Coefficient beta;
    Grid c;
    u64 cols;

    // So many rows on from `first`. The host sees to it that they are less than 4 GiB apart.
    DEVICE const T* row_of_b(const T* first, Column row) const {
        return reinterpret_cast<const T*>(reinterpret_cast<const char*>(first) +
                                          u64(row) * u32(b.down * sizeof(T)));
    }
};
