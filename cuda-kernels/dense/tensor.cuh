// What the kernels on Hopper's tensor cores share: copies that run by themselves, and their sums.
#pragma once

#include "gemm.cuh"

// Starts to copy the first `valid` of BYTES to shared memory, and zeros for the others.
template <u32 BYTES>
DEVICE void start_copy(u32 to, const void* from, u32 valid) {
    if (BYTES == 16)
        asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(to), "l"(from),
                     "r"(valid));
    else
        asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(to), "l"(from),
                     "n"(BYTES), "r"(valid));
}

DEVICE void end_stage() { asm volatile("cp.async.commit_group;"); }

// Waits for this thread's copies, but for those of its LATEST stages.
template <u32 LATEST>
DEVICE void await_stages() {
    asm volatile("cp.async.wait_group %0;" ::"n"(LATEST) : "memory");
}

// Writes a warp's sums, which start at a row and a column of the tile. Of each piece of 8 × 8, lane
// 4·i + j has the pair from [i][2·j] on, which `pair(down, across)` gives.
template <u32 DOWN, u32 ACROSS, class Pair>
DEVICE void write_pieces(const Gemm& call, const Place& own, bool is_whole, u32 top, u32 left,
                         Pair pair) {
    const u64 row = own.top + top + threadIdx.x % WARP / 4,
              column = own.left + left + threadIdx.x % 4 * 2;
    T* corner = own.c + row * call.c.down + column * call.c.across;
    auto for_each_pair = [&](auto visit) {
#pragma unroll
        for (u32 i = 0; i < DOWN; ++i)
#pragma unroll
            for (u32 j = 0; j < ACROSS; ++j) visit(pair(i, j), 8 * i, 8 * j);
    };
    const bool are_aligned = sizeof(T) <= 8 && call.c.across == 1 && call.c.down % 2 == 0 &&
                             u64(corner) % sizeof(Vector<2>) == 0;
    if (is_whole && are_aligned)
        return for_each_pair([&](Vector<2> sums, u32 i, u32 j) {
            T* to = corner + i * call.c.down + j;
            const Vector<2> old = is_zero(call.beta.value()) ? Vector<2>{} : Vector<2>::load(to);
            Vector<2>{call.blended(sums.get(0), old.elements),
                      call.blended(sums.get(1), old.elements + 1)}
                .store(to);
        });
    // A loop keeps this rarer way short.
    Vector<2> all[DOWN * ACROSS];
    for_each_pair([&](Vector<2> sums, u32 i, u32 j) { all[i / 8 * ACROSS + j / 8] = sums; });
#pragma unroll(DOWN* ACROSS <= 8 ? 16 : 2)
    for (u32 at = 0; at < 2 * DOWN * ACROSS; ++at)
        call.write_if_wanted(all[at / 2].get(at % 2), own.c, row + at / 2 / ACROSS * 8,
                             column + at / 2 % ACROSS * 8 + at % 2);
}
