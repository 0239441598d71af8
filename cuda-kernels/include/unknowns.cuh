// The unknowns of a solve, as values that say by themselves whether they are known yet.
//
// They start with every bit set, which is a NaN. A result with those very bits is stored as
// another NaN, so real NaNs pass through.
#pragma once

#include "flags.cuh"
#include "scalar.cuh"

struct Unknown {
    using Word = cuda::std::conditional_t<sizeof(T) == 4, u32, u64>;
    static constexpr u32 WORDS = sizeof(T) / sizeof(Word);
    static constexpr Word PENDING = ~Word(0);

    Word words[WORDS];

    static DEVICE Unknown pending() {
        Unknown unknown;
#pragma unroll
        for (Word& word : unknown.words) word = PENDING;
        return unknown;
    }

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

    DEVICE bool is_known() const { return words[0] != PENDING && words[WORDS - 1] != PENDING; }

    DEVICE T value() const {
        T known;
        memcpy(&known, words, sizeof(T));
        return known;
    }
};

// Waits until other warps have published the `wanted` unknowns. All are polled at once, so that the
// last to come costs one trip to memory.
template <u32 MOST>
DEVICE void await_unknowns(T* const (&addresses)[MOST], u32 wanted, Unknown (&seen)[MOST]) {
#pragma unroll
    for (u32 at = 0; at < MOST; ++at)
        seen[at] = wanted >> at & 1 ? Unknown::look(addresses[at]) : Unknown{};
    for (;;) {
        u32 pending = 0;
#pragma unroll
        for (u32 at = 0; at < MOST; ++at) pending |= u32(!seen[at].is_known()) << at;
        if (!pending) break;
#pragma unroll
        for (u32 at = 0; at < MOST; ++at)
            if (pending >> at & 1) seen[at] = Unknown::look(addresses[at]);
    }
}

// Subtracts the `wanted` factors times their unknowns, in order.
template <u32 MOST>
DEVICE T subtract_unknowns(T rest, const T (&factors)[MOST], T* const (&addresses)[MOST],
                           u32 wanted) {
    Unknown seen[MOST];
    await_unknowns(addresses, wanted, seen);
#pragma unroll
    for (u32 at = 0; at < MOST; ++at)
        if (wanted >> at & 1) rest = mul_add(-factors[at], seen[at].value(), rest);
    return rest;
}

// Waits idly for one unknown, which is how a warp that is levels ahead keeps out of the way.
DEVICE void doze_until(T* address) {
    while (!Unknown::look(address).is_known()) __nanosleep(100);
}
