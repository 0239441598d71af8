// C ← α·A·B + β·C for rows of like lengths and at least a few columns, where α is not zero.
// Variants: scalar half width

#include "dense.cuh"
#include "loads.cuh"
#include "matrix.cuh"

EXPORTED u32 GROUPS_BLOCK = 128;

// α and β have no address.
struct GroupedProduct {
    Coefficient alpha;
    Pattern a;
    const Stored* values;
    // The rows of B are less than 4 GiB apart.
    Grid b;
    Coefficient beta;
    Grid c;
    // Neighbouring blocks take so many panels of the same rows.
    u64 cols, panels_log2;
    // The groups that share a row, each with an equal part of it. This alone orders a sum.
    u64 along_log2;
    // How far ahead A is prefetched, so that of a short row's loads only those of B go to memory.
    u64 rows_ahead, entries_ahead;
};

// ACROSS lanes take a row, with VECTORS of N columns each. They load as many of its entries at a
// time, and hand them round.
template <u32 N, u32 VECTORS, u32 ACROSS>
DEVICE void multiply_in_groups(const GroupedProduct& call) {
    constexpr u32 IN_FLIGHT = 4, APART = ACROSS * N;
    const u32 lane = threadIdx.x % ACROSS, along_log2 = u32(call.along_log2);
    const u32 block = blockIdx.x >> call.panels_log2,
              group = block * (GROUPS_BLOCK / ACROSS) + threadIdx.x / ACROSS;
    const u32 panel = (blockIdx.y << call.panels_log2) + blockIdx.x - (block << call.panels_log2);
    const u32 slot = group >> along_log2, part = group - (slot << along_log2);
    const u32 column = panel * VECTORS * APART + lane * N;
    if (panel * VECTORS * APART >= u32(call.cols)) return;
    const bool has_row = slot < u32(call.a.rows), has_column = column < u32(call.cols);
    const u32 row = has_row ? slot : 0, start = call.a.offsets.low_word(row);
    const u32 length = call.a.offsets.low_word(row + 1) - start;
    const u32 share = (length + (1u << along_log2) - 1) >> along_log2;
    int left = has_row ? min(int(share), int(length - part * share)) : 0;

    const u32 first = start + part * share + lane;
    if (panel == 0 && lane == 0) {
        prefetch(call.a.offsets.words + ((row + call.rows_ahead) << call.a.offsets.wide));
        prefetch(call.a.columns + first + call.entries_ahead);
        prefetch(call.values + first + call.entries_ahead);
    }
    const Column* columns = pinned(call.a.columns + first);
    const Stored* values = pinned(call.values + first);
    const Stored* b = pinned(call.b.origin - call.a.base * call.b.down + (has_column ? column : 0));
    const u32 b_down = u32(call.b.down * sizeof(Stored));
    u32 next_row = 0;
    T next_factor{};
    auto load_entry = [&] {
        if (int(lane) < left)
            next_row = u32(__ldg(columns)), next_factor = T(load_constant(values));
    };
    load_entry();

    Vector<N> sums[VECTORS] = {};
#pragma unroll 1
    for (bool goes_on = true; goes_on;) {
        const u32 own_row = next_row;
        const T own_factor = next_factor;
        const int count = left;
        left -= ACROSS, columns += ACROSS, values += ACROSS;
        // The branch keeps the compiler from moving these loads after the others.
        if ((goes_on = __any_sync(ALL_LANES, left > 0))) load_entry();
#pragma unroll
        for (int done = 0; done < ACROSS; done += IN_FLIGHT) {
            if (done > 0 && !__any_sync(ALL_LANES, done < count)) break;
            Packed<N> gathered[IN_FLIGHT][VECTORS];
#pragma unroll
            for (int turn = 0; turn < IN_FLIGHT; ++turn) {
                const Stored* from = bytes_on(b, from_lane<ACROSS>(own_row, done + turn), b_down);
#pragma unroll
                for (u32 at = 0; at < VECTORS; ++at)
                    if (done + turn < count)
                        gathered[turn][at] = Packed<N>::load(from + at * APART);
            }
#pragma unroll
            for (int turn = 0; turn < IN_FLIGHT; ++turn) {
                const T factor = from_lane<ACROSS>(own_factor, done + turn);
#pragma unroll
                for (u32 at = 0; at < VECTORS; ++at)
                    if (done + turn < count) sums[at].add(factor, gathered[turn][at]);
            }
        }
    }

#pragma unroll 1
    for (u32 distance = ACROSS; distance < ACROSS << along_log2; distance *= 2)
#pragma unroll
        for (Vector<N>& sum : sums)
#pragma unroll
            for (T& element : sum.elements) element = element + exchange(element, distance);
    if (!has_row || !has_column || part > 0) return;

    const T alpha = call.alpha.value(), beta = call.beta.value();
    Stored* to = call.c.origin + row * call.c.down;
    if (call.c.across == 1 && is_zero(beta)) {
#pragma unroll
        for (u32 at = 0; at < VECTORS; ++at) {
            Packed<N> result{};
#pragma unroll
            for (u32 within = 0; within < N; ++within)
                result.set(within, Stored(scale(alpha, sums[at].elements[within])));
            result.store(to + column + at * APART);
        }
        return;
    }
#pragma unroll
    for (u32 at = 0; at < VECTORS * N; ++at) {
        Stored* element = to + (column + at / N * APART + at % N) * call.c.across;
        *element = blend(alpha, sums[at / N].elements[at % N], beta, element);
    }
}

EXPORTED u32 GROUP_LANES = 8;

KERNEL __launch_bounds__(GROUPS_BLOCK, 8) multiply_in_groups_narrow(GroupedProduct call) {
    multiply_in_groups<1, 1, GROUP_LANES>(call);
}

// The rows of B must be whole, aligned vectors, and so must those of C if it is row-major.
KERNEL __launch_bounds__(GROUPS_BLOCK, 8) multiply_in_groups_half(GroupedProduct call) {
    multiply_in_groups<WIDEST, 1, GROUP_LANES / 2>(call);
}

KERNEL __launch_bounds__(GROUPS_BLOCK, 8) multiply_in_groups_wide(GroupedProduct call) {
    multiply_in_groups<WIDEST, 1, GROUP_LANES>(call);
}

// They must also be whole panels.
KERNEL __launch_bounds__(GROUPS_BLOCK, 8) multiply_in_groups_double(GroupedProduct call) {
    multiply_in_groups<WIDEST, 2, GROUP_LANES>(call);
}
