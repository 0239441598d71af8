// Copying values into a new order.
// Variants: scalar

#include "dense.cuh"
#include "indices.cuh"

KERNEL gather(const T* from, u64 block_len, SourceCodes codes, Indices sources, u64 conjugated,
              T* to, u64 len) {
    u64 at = global_thread();
    if (at >= len) return;
    u64 block = block_len == 1 ? at : at / block_len, code = sources.or_identity(block);
    if (code >= codes.one()) {
        to[at] = code == codes.one() ? T{1} : T{};
        return;
    }
    bool mirrored = code >= codes.conjugate();
    T value = from[(code - mirrored * codes.conjugate()) * block_len + (at - block * block_len)];
    to[at] = mirrored != bool(conjugated) ? conjugate(value) : value;
}

// Copies to a row-major array without padding, through a tile so that both sides are coalesced.
KERNEL pack_rows(Grid from, u64 conjugated, T* to, u64 rows, u64 cols) {
    __shared__ T tile[WARP][WARP + 1];
    u64 tiles_across = divide_up(cols, WARP);
    u64 first_row = blockIdx.x / tiles_across * WARP,
        first_column = blockIdx.x % tiles_across * WARP;
    u32 lane = threadIdx.x % WARP;
    for (u32 line = threadIdx.x / WARP; line < WARP; line += BLOCK / WARP) {
        u32 row = from.across == 1 ? line : lane, column = from.across == 1 ? lane : line;
        if (first_row + row < rows && first_column + column < cols)
            tile[row][column] = *from.at(first_row + row, first_column + column);
    }
    __syncthreads();
    for (u32 row = threadIdx.x / WARP; row < WARP; row += BLOCK / WARP) {
        if (first_row + row >= rows || first_column + lane >= cols) continue;
        T value = tile[row][lane];
        to[(first_row + row) * cols + first_column + lane] = conjugated ? conjugate(value) : value;
    }
}
