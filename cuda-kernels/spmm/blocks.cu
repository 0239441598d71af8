// C ← α·A·B + β·C for BSR.
// Variants: scalar width
//
// A group of lanes takes a band of up to four rows of a block row: some lanes across C's columns,
// and some along the blocks. Each element of B that is loaded feeds all the band's sums.

#include "block_rows.cuh"

// If EXACT, blocks have just ROWS rows and columns.
template <u32 ROWS, bool EXACT>
DEVICE void multiply_bands(const BlockCall& call) {
    const Geometry& geometry = call.geometry;
    const u32 dim = EXACT ? ROWS : u32(geometry.dim), bands = (dim + ROWS - 1) / ROWS;
    const u32 across = 1u << call.across_log2, along = 1u << call.along_log2;
    const u32 lane = threadIdx.x >> call.across_log2 & (along - 1);
    const u64 band = global_thread() >> (call.across_log2 + call.along_log2);
    const u32 first_row = u32(band % bands) * ROWS;
    const Stretch own = call.stretch<false>(band / bands);
    const Range entries = first_row < own.height ? own.entries : Range{0, 0};

    for (u64 first = blockIdx.y * u64(across); first < call.cols;
         first += gridDim.y * u64(across)) {
        const u64 column = first + (threadIdx.x & (across - 1));
        T sums[ROWS] = {};
#pragma unroll 2
        for (u64 entry = entries.start + lane; entry < entries.end && column < call.cols;
             entry += along) {
            const u64 block_column = call.a.column(entry);
            const T* block = call.values + entry * dim * dim;
            const T* b = call.b.at(block_column * dim, column);
            auto add_column = [&](u32 within) {
                T x = b[within * call.b.down];
                // Rows past the block's last repeat it, and their sums are dropped.
#pragma unroll
                for (u32 row = 0; row < ROWS; ++row) {
                    u32 down = EXACT ? row : min(first_row + row, dim - 1);
                    sums[row] = mul_add(block[down * geometry.down + within * geometry.across], x,
                                        sums[row]);
                }
            };
            const u32 width = geometry.width(block_column);
            if (EXACT && width == ROWS) {
#pragma unroll
                for (u32 within = 0; within < ROWS; ++within) add_column(within);
            } else {
#pragma unroll(EXACT ? 1 : 4)
                for (u32 within = 0; within < width; ++within) add_column(within);
            }
        }
#pragma unroll
        for (u32 row = 0; row < ROWS; ++row) {
            T sum = sum_lanes(sums[row], along, across);
            if (lane == 0) call.finish(own, first_row + row, column, {sum});
        }
    }
}

KERNEL multiply_blocks_2(BlockCall call) { multiply_bands<2, true>(call); }

KERNEL multiply_blocks_3(BlockCall call) { multiply_bands<3, true>(call); }

KERNEL multiply_blocks_4(BlockCall call) { multiply_bands<4, true>(call); }

EXPORTED u32 BAND_ROWS = 4;

KERNEL multiply_blocks(BlockCall call) { multiply_bands<BAND_ROWS, false>(call); }

// For many columns, a warp takes a whole block row, with a lane for each column. It stages a few
// blocks at a time in shared memory, from where each value goes to all its lanes at once.
EXPORTED u32 STAGING_BLOCK = 128;

template <u32 DIM>
DEVICE void multiply_staged(const BlockCall& call) {
    // The blocks of a stage, the rows of B that they meet, and each lane's share of their values.
    constexpr u32 BLOCKS = DIM == 3 ? 4 : 16 / DIM, DEPTH = BLOCKS * DIM,
                  SHARE = (DEPTH * DIM + WARP - 1) / WARP;
    __shared__ Vector<WIDEST> stages[STAGING_BLOCK / WARP][DIM][DEPTH / WIDEST];
    auto& stage = stages[threadIdx.x / WARP];
    const Geometry& geometry = call.geometry;
    const u32 lane = threadIdx.x % WARP;
    const Stretch own = call.stretch<true>(global_thread() / WARP);
    if (own.height == 0) return;
    const Range entries = own.entries;

    for (u64 first = blockIdx.y * u64(WARP); first < call.cols; first += gridDim.y * u64(WARP)) {
        const u64 column = min(first + lane, call.cols - 1);
        T sums[DIM] = {};
        Column named = 0;
        for (u64 entry = entries.start; entry < entries.end; entry += BLOCKS) {
            const u32 within_warp = u32(entry - entries.start) % WARP;
            if (within_warp == 0) named = call.a.column(min(entry + lane, entries.end - 1));
            // Only the last block can reach past the true shape, so what exists is a run of rows.
            const u32 blocks = u32(min(entries.end - entry, u64(BLOCKS)));
            const u32 depth = (blocks - 1) * DIM +
                              geometry.width(Warp().broadcast(named, within_warp + blocks - 1));

            T values[SHARE], x[DEPTH];
#pragma unroll
            for (u32 turn = 0, at = lane; turn < SHARE; ++turn, at += WARP)
                values[turn] = at < blocks * DIM * DIM ? call.values[entry * DIM * DIM + at] : T{};
#pragma unroll
            for (u32 block = 0; block < BLOCKS; ++block) {
                const T* from =
                    call.b.origin +
                    u64(Warp().broadcast(named, within_warp + block)) * DIM * call.b.down + column;
#pragma unroll
                for (u32 at = block * DIM; at < (block + 1) * DIM; ++at, from += call.b.down)
                    x[at] = at < depth ? *from : T{};
            }
            __syncwarp();
#pragma unroll
            for (u32 turn = 0, at = lane; turn < SHARE; ++turn, at += WARP) {
                const u32 major = at / DIM % DIM, minor = at % DIM;
                const u32 row = geometry.across == 1 ? major : minor;
                const u32 deep = at / (DIM * DIM) * DIM + (geometry.across == 1 ? minor : major);
                if (deep < DEPTH)
                    stage[row][deep / WIDEST].elements[deep % WIDEST] =
                        deep < depth ? values[turn] : T{};
            }
            __syncwarp();
#pragma unroll
            for (u32 deep = 0; deep < DEPTH; deep += WIDEST)
#pragma unroll
                for (u32 row = 0; row < DIM; ++row) {
                    const Vector<WIDEST> factors = stage[row][deep / WIDEST];
#pragma unroll
                    for (u32 at = 0; at < WIDEST; ++at)
                        sums[row] = mul_add(factors.elements[at], x[deep + at], sums[row]);
                }
        }
#pragma unroll
        for (u32 row = 0; row < DIM; ++row) call.finish(own, row, first + lane, {sums[row]});
    }
}

KERNEL multiply_staged_2(BlockCall call) { multiply_staged<2>(call); }

KERNEL multiply_staged_3(BlockCall call) { multiply_staged<3>(call); }

KERNEL multiply_staged_4(BlockCall call) { multiply_staged<4>(call); }

KERNEL multiply_staged_8(BlockCall call) { multiply_staged<8>(call); }

KERNEL multiply_staged_16(BlockCall call) { multiply_staged<16>(call); }
