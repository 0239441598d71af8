// C ← α·A·B + β·C for BSR.
// Variants: scalar width
//
// A group of lanes takes a band of up to four rows of a block row: some lanes across C's columns,
// and some along the blocks. Each element of B that is loaded feeds all the band's sums.

#include "blocks.cuh"
#include "dense.cuh"
#include "matrix.cuh"

struct Call {
    Coefficient alpha;
    Pattern a;
    Geometry geometry;
    const T* values;
    Grid b;
    Coefficient beta;
    Grid c;
    u64 cols, across_log2, along_log2;
};

// If EXACT, blocks have just ROWS rows and columns.
template <u32 ROWS, bool EXACT>
DEVICE void multiply_bands(const Call& call) {
    const Geometry& geometry = call.geometry;
    const T alpha = call.alpha.get(), beta = call.beta.get();
    const u32 dim = EXACT ? ROWS : u32(geometry.dim), bands = (dim + ROWS - 1) / ROWS;
    const u32 across = 1u << call.across_log2, along = 1u << call.along_log2;
    const u32 lane = threadIdx.x >> call.across_log2 & (along - 1);
    const u64 band = global_thread() >> (call.across_log2 + call.along_log2),
              block_row = band / bands;
    const u32 first_row = u32(band % bands) * ROWS;
    const u32 height = block_row < call.a.rows ? geometry.height(block_row) : 0;
    const Range entries =
        first_row < height && !is_zero(alpha) ? call.a.row(block_row) : Range{0, 0};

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
            T* to = call.c.at(block_row * dim + first_row + row, column);
            if (lane == 0 && first_row + row < height && column < call.cols)
                *to = blend(alpha, sum, beta, to);
        }
    }
}

KERNEL multiply_blocks_2(Call call) { multiply_bands<2, true>(call); }

KERNEL multiply_blocks_3(Call call) { multiply_bands<3, true>(call); }

KERNEL multiply_blocks_4(Call call) { multiply_bands<4, true>(call); }

KERNEL multiply_blocks(Call call) { multiply_bands<4, false>(call); }
