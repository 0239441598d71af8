// C ← α·A·B + β·C for BSR, on the tensor cores that multiply in full double precision.
// Variants: f64 width
// Oldest: sm_80
//
// A warp takes bands of eight rows of a block row and a panel of C, and in each step four of the
// block row's columns, whichever blocks they are in. Where a column does not exist, both factors
// are zero, and the sums of rows that do not exist are dropped. So no padding meets an infinity. A
// stretch has fewer than 2³¹ elements and B fewer rows, which are less than 4 GiB apart.

#include "block_rows.cuh"
#include "loads.cuh"

EXPORTED u32 TENSOR_BLOCK = 128, TENSOR_ROWS = 8, TENSOR_PANEL = 32;
constexpr u32 DEPTH = 4, HALVES = 2;
constexpr int STEPS = 2;

// Adds an 8×4 times a 4×8 matrix to an 8×8 one. Lane 4·i + j has a[i][j], b[j][i], and the sums
// [i][2·j] and [i][2·j + 1].
DEVICE void multiply_add(f64 (&sums)[2], f64 a, f64 b) {
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
        : "+d"(sums[0]), "+d"(sums[1])
        : "d"(a), "d"(b));
}

template <u32 BANDS, bool ALIGNED>
DEVICE void multiply_on_tensor_cores(const BlockCall& call) {
    const Geometry& geometry = call.geometry;
    const u32 dim = u32(geometry.dim), warps = u32(divide_up(dim, BANDS * TENSOR_ROWS));
    const u32 line = threadIdx.x % WARP / DEPTH, deep = threadIdx.x % DEPTH;
    const u64 warp = global_thread() / WARP, number = warps == 1 ? warp : warp / warps;
    const u32 first_row = u32(warp - number * warps) * BANDS * TENSOR_ROWS + line;
    const Stretch own = call.stretch<true>(number);
    if (own.height == 0) return;
    // Only the last block can reach past the true shape, so the columns that exist are a run.
    const Column* columns = call.a.columns + own.entries.start;
    const u32 blocks = u32(own.entries.length()),
              last_width = blocks ? geometry.width(call.a.column(own.entries.end - 1)) : dim;
    const int depth = int(blocks * dim + last_width - dim);
    // No load has a condition. What does not exist is read from a place that does, and is dropped.
    const T* values[BANDS];
#pragma unroll
    for (u32 band = 0; band < BANDS; ++band)
        values[band] = pinned(
            call.values +
            geometry.at(own.entries.start, min(first_row + band * TENSOR_ROWS, own.height - 1), 0));
    const u32 blocks_per_step = DEPTH / dim, rest_per_step = DEPTH % dim;
    const u32 across = u32(geometry.across), b_down = u32(call.b.down * sizeof(T));

    for (u64 first = blockIdx.y * u64(TENSOR_PANEL); first < call.cols;
         first += gridDim.y * u64(TENSOR_PANEL)) {
        // A lane loads two neighbouring columns of each half of the panel, for a product each.
        const T* b[HALVES][2];
#pragma unroll
        for (u32 at = 0; at < 2 * HALVES; ++at) {
            const u64 column = first + at / 2 * (TENSOR_PANEL / HALVES) + 2 * line + at % 2;
            b[at / 2][at % 2] = call.b.origin + (column < call.cols ? column : 0);
        }
        u32 block = deep / dim, within = deep % dim, rows_of_b[STEPS], places[STEPS];
        auto find_steps = [&](int done) {
#pragma unroll
            for (int step = 0; step < STEPS; ++step) {
                const bool exists = done + step * int(DEPTH) + int(deep) < depth;
                const u32 own_block = exists ? block : 0, own_within = exists ? within : 0;
                rows_of_b[step] = u32(columns[own_block] - Column(call.a.base)) * dim + own_within;
                places[step] = own_block * dim * dim + own_within * across;
                block += blocks_per_step, within += rest_per_step;
                if (within >= dim) ++block, within -= dim;
            }
        };
        if (depth > 0) find_steps(0);

        f64 sums[BANDS][HALVES][2][2] = {};
#pragma unroll 1
        for (int done = 0; done < depth; done += STEPS * DEPTH) {
            f64 factors[STEPS][BANDS];
            Vector<2> gathered[STEPS][HALVES];
#pragma unroll
            for (u32 step = 0; step < STEPS; ++step) {
#pragma unroll
                for (u32 band = 0; band < BANDS; ++band)
                    factors[step][band] = values[band][places[step]];
#pragma unroll
                for (u32 half = 0; half < HALVES; ++half) {
                    auto from = [&](u32 side) {
                        return bytes_on(b[half][side], rows_of_b[step], b_down);
                    };
                    gathered[step][half] =
                        ALIGNED ? Vector<2>::load(from(0)) : Vector<2>{*from(0), *from(1)};
                }
            }
            find_steps(done + STEPS * DEPTH);
            start_loads();
            if (done + int(STEPS * DEPTH) > depth)
#pragma unroll
                for (int step = 0; step < STEPS; ++step) {
                    if (done + step * int(DEPTH) + int(deep) < depth) continue;
#pragma unroll
                    for (f64& factor : factors[step]) factor = 0;
#pragma unroll
                    for (Vector<2>& pair : gathered[step]) pair = {};
                }
#pragma unroll
            for (u32 step = 0; step < STEPS; ++step)
#pragma unroll
                for (u32 at = 0; at < BANDS * HALVES * 2; ++at)
                    multiply_add(sums[at / 4][at / 2 % 2][at % 2], factors[step][at / 4],
                                 gathered[step][at / 2 % 2].get(at % 2));
        }
#pragma unroll
        for (u32 at = 0; at < BANDS * HALVES; ++at) {
            const auto& both = sums[at / HALVES][at % HALVES];
            call.finish<4>(own, first_row + at / HALVES * TENSOR_ROWS,
                           first + at % HALVES * (TENSOR_PANEL / HALVES) + 4 * deep,
                           {both[0][0], both[1][0], both[0][1], both[1][1]});
        }
    }
}

// The rows of B must be whole, aligned vectors.
KERNEL multiply_band_aligned(BlockCall call) { multiply_on_tensor_cores<1, true>(call); }

KERNEL multiply_band_unaligned(BlockCall call) { multiply_on_tensor_cores<1, false>(call); }

KERNEL multiply_two_bands_aligned(BlockCall call) { multiply_on_tensor_cores<2, true>(call); }
