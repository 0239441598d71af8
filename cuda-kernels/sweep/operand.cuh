// The blocks of a sweep, as a thread sees one element of each.
#pragma once

#include "scalar.cuh"

// What an operand's `form` may say: that it is the result of an earlier step, and so is not loaded;
// that it is weighted; and that it is column-major.
EXPORTED u32 IS_FIRST_RESULT = 1, IS_SECOND_RESULT = 2, IS_WEIGHTED = 4, IS_BY_COLUMNS = 8;

struct Element {
    // Its position in a block of either layout.
    u64 by_rows, by_columns;
    T weight, results[2];
};

struct Operand {
    // Null if it is not in memory.
    T* origin;
    u64 form;

    DEVICE T* at(const Element& own) const {
        return origin + (u32(form) & IS_BY_COLUMNS ? own.by_columns : own.by_rows);
    }

    DEVICE T load(const Element& own) const { return origin ? *at(own) : T{}; }

    DEVICE T value(T loaded, const Element& own) const {
        if (u32(form) & IS_FIRST_RESULT) loaded = own.results[0];
        if (u32(form) & IS_SECOND_RESULT) loaded = own.results[1];
        return u32(form) & IS_WEIGHTED ? scale(own.weight, loaded) : loaded;
    }
};
