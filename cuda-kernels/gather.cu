// Copying values into a new order.
// Variants: scalar half

#include "dense.cuh"
#include "indices.cuh"

KERNEL gather(const Stored* from, u64 block_len, SourceCodes codes, Indices sources, u64 conjugated,
              Stored* to, u64 len) {
    u64 at = global_thread();
    if (at >= len) return;
    u64 block = block_len == 1 ? at : at / block_len, code = sources.or_identity(block);
    if (code >= codes.one()) {
        to[at] = Stored(code == codes.one() ? T{1} : T{});
        return;
    }
    bool mirrored = code >= codes.conjugate();
    Stored value =
        from[(code - mirrored * codes.conjugate()) * block_len + (at - block * block_len)];
    to[at] = mirrored != bool(conjugated) ? conjugate(value) : value;
}

// `to ← from + β·to`, conjugating if asked, through a tile so that both sides are coalesced
// whatever their layouts.
KERNEL copy_dense(Grid from, u64 conjugated, Coefficient scale_old, Grid to, u64 rows, u64 cols) {
    constexpr u32 LINES = WARP * WARP / BLOCK;
    __shared__ Stored tile[WARP][WARP + 1];
    const u64 tiles_across = divide_up(cols, WARP);
    const u64 first_row = blockIdx.x / tiles_across * WARP,
              first_column = blockIdx.x % tiles_across * WARP;
    auto for_each_element = [&](const Grid& grid, auto visit) {
#pragma unroll
        for (u32 turn = 0; turn < LINES; ++turn) {
            const u32 line = threadIdx.x / WARP * LINES + turn, lane = threadIdx.x % WARP;
            const u32 row = grid.across == 1 ? line : lane, column = grid.across == 1 ? lane : line;
            if (first_row + row < rows && first_column + column < cols)
                visit(turn, tile[row][column], grid.at(first_row + row, first_column + column));
        }
    };
    Stored loaded[LINES];
    for_each_element(from,
                     [&](u32 turn, Stored&, const Stored* element) { loaded[turn] = *element; });
    for_each_element(from, [&](u32 turn, Stored& staged, const Stored*) { staged = loaded[turn]; });
    __syncthreads();
    const T beta = scale_old.get();
    for_each_element(to, [&](u32, Stored staged, Stored* element) {
        if (conjugated) staged = conjugate(staged);
        *element = is_zero(beta) ? staged : Stored(T(staged) + scale(beta, T(*element)));
    });
}
