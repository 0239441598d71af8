// The place of each term of A·B in its row, listed for a numeric phase that is to be repeated.
//
// A row's terms are listed summand after summand, so B is read as it is stored.
#pragma once

#include "matrix.cuh"

EXPORTED u32 PLACING_BLOCK = 128;

// A, B and the terms have fewer than 2³¹ entries.
struct Places {
    // Each row's first term.
    u32* starts;
    u16* list;
};
