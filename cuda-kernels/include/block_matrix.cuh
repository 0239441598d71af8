// A BSR matrix with its values.
#pragma once

#include "blocks.cuh"
#include "matrix.cuh"
#include "scalar.cuh"

struct BlockMatrix {
    Pattern pattern;
    Geometry geometry;
    T* values;

    DEVICE T& at(u64 entry, u32 row, u32 column) const {
        return values[geometry.at(entry, row, column)];
    }
};
