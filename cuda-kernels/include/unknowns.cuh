// The unknowns of a solve, as values that say by themselves whether they are known yet.
//
// They start with every bit set, which is a NaN. A result with those very bits is stored as
// another NaN, so real NaNs pass through.
#pragma once

#include <cuda/std/type_traits>

#include "flags.cuh"
#include "scalar.cuh"

struct Unknown {
    using Word = cuda::std::conditional_t<sizeof(T) == 4, u32, u64>;
    static constexpr u32 WORDS = sizeof(T) / sizeof(Word);
    static constexpr Word PENDING = ~Word(0);

    Word words[WORDS];

    static DEVICE void publish(T* address, T value) {
        Unknown known;
        memcpy(known.words, &value, sizeof(T));
#pragma unroll
        for (u32 at = 0; at < WORDS; ++at)
            announce(reinterpret_cast<Word*>(address) + at, min(known.words[at], PENDING - 1));
    }

    static DEVICE Unknown look(T* address) {
        Unknown seen;
#pragma unroll
        for (u32 at = 0; at < WORDS; ++at)
            seen.words[at] = poll(reinterpret_cast<Word*>(address) + at);
        return seen;
    }

    // Looks again at `address` until the value is known. It must come from another warp.
    DEVICE T await(T* address) {
        while (words[0] == PENDING || words[WORDS - 1] == PENDING) *this = look(address);
        T value;
        memcpy(&value, words, sizeof(T));
        return value;
    }
};
