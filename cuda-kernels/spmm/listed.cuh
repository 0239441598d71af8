// A prepared matrix's rows, in the order in which a product with many columns takes them.
#pragma once

#include "base.cuh"

struct alignas(16) ListedRow {
    u32 row, length;
    u64 start;
};
