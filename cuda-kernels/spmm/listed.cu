// C ← α·A·B + β·C for a prepared matrix with rows of like lengths, where α is not zero.
// Variants: scalar half width
//
// A block takes a panel of many listed rows. They use the same rows of B again and again, which it
// then finds in its multiprocessor's own cache.

#include "dense.cuh"
#include "listed.cuh"
#include "loads.cuh"
#include "matrix.cuh"

struct ListedProduct {
    Coefficient alpha, beta;
    const ListedRow* list;
    // Zero-based.
    const Column* columns;
    const Stored* values;
    // The rows of B are less than 4 GiB apart.
    Grid b, c;
    u64 rows, cols, panels_log2;
    // The groups that share a row, each with an equal part of it. This alone orders a sum.
    u64 along_log2;
};

// ACROSS lanes take a row, with VECTORS of N columns each. They load as many of its entries at a
// time, and hand them round.
template <u32 N, u32 VECTORS, u32 ACROSS>
DEVICE void multiply_listed(const ListedProduct& call) {
    constexpr u32 IN_FLIGHT = 4, APART = ACROSS * N;
    const u32 lane = threadIdx.x % ACROSS, along_log2 = u32(call.along_log2);
    const u32 block = blockIdx.x >> call.panels_log2,
              group = block * (blockDim.x / ACROSS) + threadIdx.x / ACROSS;
    const u32 panel = (blockIdx.y << call.panels_log2) + blockIdx.x - (block << call.panels_log2);
    const u32 slot = group >> along_log2, part = group - (slot << along_log2);
    const u32 column = panel * VECTORS * APART + lane * N;
    if (panel * VECTORS * APART >= u32(call.cols)) return;
    const bool has_row = slot < u32(call.rows), has_column = column < u32(call.cols);
    const ListedRow own = load_constant(call.list + (has_row ? slot : 0));
    const u32 share = (own.length + (1u << along_log2) - 1) >> along_log2;
    int left = has_row ? min(int(share), int(own.length - part * share)) : 0;

    const u64 first = own.start + part * share + lane;
    const Column* columns = pinned(call.columns + first);
    const Stored* values = pinned(call.values + first);
    const Stored* b = pinned(call.b.origin + (has_column ? column : 0));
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
    Stored* to = call.c.origin + own.row * call.c.down;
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

EXPORTED u32 LISTED_LANES = 8;

KERNEL __launch_bounds__(1024) multiply_listed_narrow(ListedProduct call) {
    multiply_listed<1, 1, LISTED_LANES>(call);
}

// The rows of B must be whole, aligned vectors, and so must those of C if it is row-major.
KERNEL __launch_bounds__(1024) multiply_listed_half(ListedProduct call) {
    multiply_listed<WIDEST, 1, LISTED_LANES / 2>(call);
}

KERNEL __launch_bounds__(1024) multiply_listed_wide(ListedProduct call) {
    multiply_listed<WIDEST, 1, LISTED_LANES>(call);
}

// They must also be whole panels.
KERNEL __launch_bounds__(1024) multiply_listed_double(ListedProduct call) {
    multiply_listed<WIDEST, 2, LISTED_LANES>(call);
}
