// Dense operands, and vector loads and stores.
#pragma once

#include "scalar.cuh"

struct Grid {
    T* origin;
    // The distances between neighbouring rows, and columns.
    u64 down, across;

    DEVICE T* at(u64 row, u64 column) const { return origin + row * down + column * across; }
};

// Elements in the widest load, of 16 bytes.
constexpr u32 WIDEST = 16 / sizeof(T);

// N neighbouring elements that move in one instruction, so their address must be aligned as one.
template <u32 N>
struct alignas(N * sizeof(T)) Vector {
    T elements[N];

    static DEVICE Vector load(const T* from) { return *reinterpret_cast<const Vector*>(from); }

    DEVICE void store(T* to) const { *reinterpret_cast<Vector*>(to) = *this; }

    DEVICE void add(const Vector& other) {
#pragma unroll
        for (u32 at = 0; at < N; ++at) elements[at] = elements[at] + other.elements[at];
    }

    DEVICE void add(T scalar, const Vector& other) {
#pragma unroll
        for (u32 at = 0; at < N; ++at)
            elements[at] = mul_add(scalar, other.elements[at], elements[at]);
    }
};
