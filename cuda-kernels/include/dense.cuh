// Dense operands, and vector loads and stores.
#pragma once

#include "scalar.cuh"

struct Grid {
    Stored* origin;
    // The distances between neighbouring rows, and columns.
    u64 down, across;

    DEVICE Stored* at(u64 row, u64 column) const { return origin + row * down + column * across; }
};

// Elements in the widest load, of 16 bytes.
constexpr u32 WIDEST = 16 / sizeof(Stored);

// N neighbouring elements that move in one instruction, so their address must be aligned as one.
template <u32 N, class Element = T>
struct alignas(N * sizeof(Element)) Vector {
    Element elements[N];

    static DEVICE Vector load(const Element* from) { return *reinterpret_cast<const Vector*>(from); }

    DEVICE void store(Element* to) const { *reinterpret_cast<Vector*>(to) = *this; }

    DEVICE void add(const Vector& other) {
#pragma unroll
        for (u32 at = 0; at < N; ++at) elements[at] = elements[at] + other.elements[at];
    }

    DEVICE void add(T scalar, const Vector<N, Stored>& other) {
#pragma unroll
        for (u32 at = 0; at < N; ++at)
            elements[at] = mul_add(scalar, T(other.elements[at]), elements[at]);
    }
};

template <u32 N>
using Packed = Vector<N, Stored>;
