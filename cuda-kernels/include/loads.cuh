// Loads and addresses for loops whose speed is set by their number of instructions.
#pragma once

#include <cuda/std/type_traits>

#include "base.cuh"

template <u32 BYTES>
using Bits = cuda::std::conditional_t<
    BYTES == 16, uint4,
    cuda::std::conditional_t<
        BYTES == 8, u64,
        cuda::std::conditional_t<BYTES == 4, u32, cuda::std::conditional_t<BYTES == 2, u16, u8>>>>;

template <u32 COUNT>
using Count = cuda::std::integral_constant<u32, COUNT>;

template <class To, class From>
DEVICE To from_bits(From bits) {
    To item;
    memcpy(&item, &bits, sizeof(To));
    return item;
}

// Of memory that the launch does not write.
template <class Item>
DEVICE Item load_constant(const Item* from) {
    return from_bits<Item>(__ldg(reinterpret_cast<const Bits<sizeof(Item)>*>(from)));
}

// Ends a run of plain loads that are to be in flight together. The compiler would otherwise put
// some after the first use of others. The whole warp must call.
DEVICE void start_loads() { __syncwarp(); }

// Starts to bring an item to the shared cache. It need not exist.
DEVICE void prefetch(const void* item) { asm volatile("prefetch.global.L2 [%0];" ::"l"(item)); }

// A global address that the compiler must keep. It would otherwise form it anew for each load that
// has a condition.
template <class Item>
DEVICE Item* pinned(Item* address) {
    asm volatile("" : "+l"(address));
    __builtin_assume(__isGlobal(address));
    return address;
}

// The address so many strides of bytes on, in one instruction.
template <class Item>
DEVICE Item* bytes_on(Item* first, u32 count, u32 stride) {
    Item* address;
    asm("mad.wide.u32 %0, %1, %2, %3;" : "=l"(address) : "r"(count), "r"(stride), "l"(first));
    __builtin_assume(__isGlobal(address));
    return address;
}
