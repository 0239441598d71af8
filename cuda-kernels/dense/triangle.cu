// X ← A·X and X ← A⁻¹·X for a small triangle.
// Variants: scalar

#include "dense.cuh"
#include "items.cuh"

EXPORTED u32 SMALL_TRIANGLE = 32, TRIANGLE_THREADS = 64;

// A thread takes a column of an item. The columns pass through shared memory, so that either layout
// is read and written coalesced.
KERNEL apply_small(Grid a, u64 conjugated, u64 lower, u64 unit_diagonal, u64 inverts, Grid x,
                   u64 rows, u64 cols, Items items) {
    __shared__ T strip[SMALL_TRIANGLE][TRIANGLE_THREADS + 1];
    const u32 strips = u32(divide_up(cols, TRIANGLE_THREADS)), item = blockIdx.x / strips;
    const u64 first = u64(blockIdx.x % strips) * TRIANGLE_THREADS;
    const u32 n = u32(rows), width = u32(min(cols - first, u64(TRIANGLE_THREADS)));
    a.origin = items.first.moved(a.origin, item), x.origin = items.output.moved(x.origin, item);
    auto for_each_element = [&](auto visit) {
#pragma unroll 8
        for (u32 at = threadIdx.x; at < n * width; at += TRIANGLE_THREADS) {
            const u32 row = x.across == 1 ? at / width : at % n,
                      column = x.across == 1 ? at % width : at / n;
            visit(strip[row][column], *x.at(row, first + column));
        }
    };
    auto element = [&](u32 row, u32 column) {
        return conjugated ? conjugate(*a.at(row, column)) : *a.at(row, column);
    };
    auto row_in_turn = [&](u32 turn) { return lower ? turn : n - 1 - turn; };

    for_each_element([](T& staged, const T& stored) { staged = stored; });
    __syncthreads();
    for (u32 done = 0; done < n && threadIdx.x < width; ++done) {
        // A solve needs the rows that it has done, and a product those that it has not.
        const u32 turn = inverts ? done : n - 1 - done, row = row_in_turn(turn);
        T sum = strip[row][threadIdx.x];
        if (!inverts && !unit_diagonal) sum = scale(element(row, row), sum);
        for (u32 earlier = 0; earlier < turn; ++earlier) {
            const T entry = element(row, row_in_turn(earlier));
            sum = mul_add(inverts ? -entry : entry, strip[row_in_turn(earlier)][threadIdx.x], sum);
        }
        strip[row][threadIdx.x] = inverts && !unit_diagonal ? sum / element(row, row) : sum;
    }
    __syncthreads();
    for_each_element([](const T& staged, T& stored) { stored = staged; });
}
