// The items of a batch. An operand is passed as its first item.
#pragma once

#include "base.cuh"

// The bytes from the first item to each other: a multiple of `step`, unless they are listed.
struct Spacing {
    u64 step;
    const i64* listed;

    template <class Element>
    DEVICE Element* moved(Element* first, u64 item) const {
        return reinterpret_cast<Element*>((char*)first + (listed ? listed[item] : item * step));
    }
};

struct Items {
    u64 count;
    Spacing first, second, output;
};
