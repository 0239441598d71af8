// C[i, j] ← α·Σ A[i, k]·B[j, k] + β·C[i, j] on the entries of C.
// Variants: scalar half width
//
// Each thread has an entry. Neighbouring lanes form all their sums together, each taking some of
// the terms of all, so that the rows of A and B are read coalesced.

#include "dense.cuh"
#include "matrix.cuh"
#include "totals.cuh"

struct Sampled {
    Coefficient alpha;
    // Their rows are so many whole, aligned vectors.
    Grid a, b;
    u64 vectors;
    Coefficient beta;
    Pattern c;
    Stored* values;
};

template <u32 LANES>
DEVICE void sample(const Sampled& call) {
    constexpr u32 IN_FLIGHT = 4;
    using Load = Packed<WIDEST>;
    const T alpha = call.alpha.get(), beta = call.beta.get();
    const u32 terms = is_zero(alpha) ? 0 : u32(call.vectors * WIDEST);
    const u32 a_down = u32(call.a.down), b_down = u32(call.b.down);
    for_each_entry(call.c.offsets, call.c.rows, call.c.nnz, [&](bool exists, u64 row, u64 entry) {
        const Column column = exists ? call.c.column(entry) : 0;
        T sums[LANES] = {};
#pragma unroll
        for (u32 first = 0; first < LANES; first += IN_FLIGHT) {
            const Stored *left[IN_FLIGHT], *right[IN_FLIGHT];
#pragma unroll
            for (u32 turn = 0; turn < IN_FLIGHT; ++turn) {
                auto of_owner = [&](Column own) {
                    return u64(__shfl_sync(ALL_LANES, own, first + turn, LANES));
                };
                left[turn] = call.a.origin + of_owner(Column(row)) * a_down;
                right[turn] = call.b.origin + of_owner(column) * b_down;
            }
#pragma unroll 1
            for (u32 at = threadIdx.x % LANES * WIDEST; at < terms; at += LANES * WIDEST) {
                Load x[IN_FLIGHT], y[IN_FLIGHT];
#pragma unroll
                for (u32 turn = 0; turn < IN_FLIGHT; ++turn) {
                    x[turn] = Load::load(left[turn] + at);
                    y[turn] = Load::load(right[turn] + at);
                }
#pragma unroll
                for (u32 turn = 0; turn < IN_FLIGHT; ++turn) {
#pragma unroll
                    for (u32 lane = 0; lane < WIDEST; ++lane)
                        sums[first + turn] =
                            mul_add(T(x[turn].get(lane)), T(y[turn].get(lane)), sums[first + turn]);
                }
            }
        }
        const T sum = total_own(sums);
        if (exists) call.values[entry] = blend(alpha, sum, beta, call.values + entry);
    });
}

// For long rows: LANES lanes keep their row of A in registers, SPANS vectors each, and take every
// 2^along_log2-th run of its entries.
template <u32 LANES, u32 SPANS>
DEVICE void sample_along_rows(const Sampled& call, u32 along_log2) {
    using Load = Packed<WIDEST>;
    const T alpha = call.alpha.get(), beta = call.beta.get();
    const u32 lane = threadIdx.x % LANES, vectors = u32(call.vectors);
    const u64 group = global_thread() / LANES, row = group >> along_log2;
    const Range entries = row < call.c.rows ? call.c.row(row) : Range{};
    auto load = [&](const Stored* own, u32 span) {
        return span * LANES + lane < vectors ? Load::load(own + span * LANES * WIDEST) : Load{};
    };
    T held[SPANS][WIDEST];
#pragma unroll
    for (u32 span = 0; span < SPANS; ++span) {
        const Load x = load(call.a.at(min(row, call.c.rows - 1), 0) + lane * WIDEST, span);
#pragma unroll
        for (u32 at = 0; at < WIDEST; ++at) held[span][at] = T(x.get(at));
    }

    const Stored* b = call.b.origin + lane * WIDEST;
    const u32 b_down = u32(call.b.down);
    for (u64 entry = entries.start + (group - (row << along_log2)) * LANES + lane;
         __any_sync(ALL_LANES, entry < entries.end); entry += LANES << along_log2) {
        const Column column = entry < entries.end ? call.c.column(entry) : 0;
        T sums[LANES] = {};
#pragma unroll
        for (u32 owner = 0; owner < LANES; ++owner) {
            const Stored* right = b + u64(__shfl_sync(ALL_LANES, column, owner, LANES)) * b_down;
#pragma unroll
            for (u32 span = 0; span < SPANS; ++span) {
                const Load y = load(right, span);
#pragma unroll
                for (u32 at = 0; at < WIDEST; ++at)
                    sums[owner] = mul_add(held[span][at], T(y.get(at)), sums[owner]);
            }
        }
        const T sum = total_own(sums);
        if (entry < entries.end) call.values[entry] = blend(alpha, sum, beta, call.values + entry);
    }
}

EXPORTED u32 ROW_LANES = 8, ROW_BLOCK = 128;

// α is not zero, and a row has at most so many vectors for each lane.
KERNEL sample_rows_of_one(Sampled call, u64 along_log2) {
    sample_along_rows<ROW_LANES, 1>(call, u32(along_log2));
}

KERNEL sample_rows_of_two(Sampled call, u64 along_log2) {
    sample_along_rows<ROW_LANES, 2>(call, u32(along_log2));
}

constexpr u32 RESIDENT_BLOCKS = sizeof(T) == 4 ? 4 : sizeof(T) == 8 ? 3 : 2;

KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS) sample_short(Sampled call) { sample<4>(call); }

KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS) sample_long(Sampled call) { sample<8>(call); }
