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

EXPORTED u32 COPY_TILE_LOG2 = 10;

// `to ← from + β·to`, conjugating if asked, through a tile so that both sides are coalesced
// whatever their layouts. Its elements are in 2^`width_log2` columns: four or more.
KERNEL copy_dense(Grid from, u64 conjugated, Coefficient scale_old, Grid to, u64 rows, u64 cols,
                  u64 width_log2) {
    constexpr u32 LINES = (1 << COPY_TILE_LOG2) / BLOCK;
    __shared__ Stored tile[(LINES + 1) * BLOCK];
    const u32 across_log2 = u32(width_log2), down_log2 = COPY_TILE_LOG2 - across_log2;
    const u32 tiles_across = u32(((cols - 1) >> across_log2) + 1), width = 1u << across_log2;
    const u64 first_row = u64(blockIdx.x / tiles_across) << down_log2,
              first_column = u64(blockIdx.x % tiles_across) << across_log2;
    auto for_each_element = [&](const Grid& grid, auto visit) {
        const u32 line_log2 = grid.across == 1 ? across_log2 : down_log2;
#pragma unroll
        for (u32 turn = 0, at = threadIdx.x; turn < LINES; ++turn, at += BLOCK) {
            const u32 line = at >> line_log2, lane = at - (line << line_log2);
            const u32 row = grid.across == 1 ? line : lane, column = grid.across == 1 ? lane : line;
            if (first_row + row < rows && first_column + column < cols)
                visit(turn, tile[row * (width + 1) + column],
                      grid.at(first_row + row, first_column + column));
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
