// Full, triangular, banded and packed matrices, as `Band` in `src/matrix/band.rs`.
#pragma once

#include "dense.cuh"

struct Band {
    i64 lines, places, low, high, start, step, bend;

    DEVICE i64 offset(i64 line, i64 place) const {
        return start + line * step + bend * (line * (line - 1) / 2) + place;
    }

    DEVICE bool holds(i64 line, i64 place) const {
        return line >= 0 && line < lines && place >= 0 && place < places && place - line >= low &&
               place - line <= high;
    }

    // The first place that a line holds, and the one after its last.
    DEVICE i64 first_place(i64 line) const { return min(max(line + low, 0ll), places); }

    DEVICE i64 end_place(i64 line) const { return min(max(line + high + 1, 0ll), places); }
};

// What the lines are used as.
EXPORTED u32 UNUSED = 0, PLAIN = 1, CONJUGATED = 2;
// The diagonal may be one of those two, or else:
EXPORTED u32 IN_BAND = 0, REAL_PART = 3, UNIT = 4;

DEVICE T read_as(u64 use, T stored) { return use == CONJUGATED ? conjugate(stored) : stored; }

struct BandMatrix {
    const T* elements;
    Band band;
    u64 as_rows, as_columns, diagonal;

    DEVICE T on_diagonal(i64 line) const {
        if (diagonal == UNIT) return from_real(1);
        const T stored = elements[band.offset(line, line)];
        return diagonal == REAL_PART ? from_real(real_part(stored)) : read_as(diagonal, stored);
    }
};
