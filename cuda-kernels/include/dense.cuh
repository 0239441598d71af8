// Dense operands, and vector loads and stores.
#pragma once

#include "scalar.cuh"

struct Grid {
    Stored* origin;
    // The distances between neighbouring rows, and columns.
    u64 down, across;

    DEVICE Stored* at(u64 row, u64 column) const { return origin + row * down + column * across; }
};

// Bytes of the widest load.
EXPORTED u32 WIDEST_LOAD = 16;
// Elements in the widest load, of 16 bytes.
constexpr u32 WIDEST = WIDEST_LOAD / sizeof(Stored);

// N neighbouring elements that move in one instruction, so their address must be aligned as one.
template <u32 N>
struct alignas(N * sizeof(T)) Vector {
    T elements[N];

    static DEVICE Vector load(const T* from) { return *reinterpret_cast<const Vector*>(from); }

    DEVICE void store(T* to) const { *reinterpret_cast<Vector*>(to) = *this; }

    DEVICE T get(u32 at) const { return elements[at]; }

    DEVICE void set(u32 at, T value) { elements[at] = value; }

    DEVICE void add(const Vector& other) {
#pragma unroll
        for (u32 at = 0; at < N; ++at) elements[at] = elements[at] + other.elements[at];
    }

    template <class Other>
    DEVICE void add(T scalar, const Other& other) {
#pragma unroll
        for (u32 at = 0; at < N; ++at)
            elements[at] = mul_add(scalar, T(other.get(at)), elements[at]);
    }
};

// Neighbouring elements in half precision. They stay in pairs, so as not to take a register each.
template <u32 N>
struct alignas(N * sizeof(Stored)) Halves {
    cuda::std::conditional_t<N == 1, u16, u32> pairs[(N + 1) / 2];

    static DEVICE Halves load(const Stored* from) { return *reinterpret_cast<const Halves*>(from); }

    DEVICE void store(Stored* to) const { *reinterpret_cast<Halves*>(to) = *this; }

    DEVICE Stored get(u32 at) const {
        const u16 bits = u16(pairs[at / 2] >> at % 2 * 16);
        Stored value;
        memcpy(&value, &bits, sizeof(bits));
        return value;
    }

    DEVICE void set(u32 at, Stored value) {
        u16 bits;
        memcpy(&bits, &value, sizeof(bits));
        pairs[at / 2] = __byte_perm(pairs[at / 2], bits, at % 2 ? 0x5410 : 0x3254);
    }
};

// N neighbouring elements as they are stored.
template <u32 N>
using Packed = cuda::std::conditional_t<sizeof(Stored) == 2, Halves<N>, Vector<N>>;
