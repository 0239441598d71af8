// C ← α·A·B + β·C, where no row of A is long.
// Variants: scalar half width
//
// Neighbouring rows are then summed in step, and find each other's rows of B in the cache.

#include "multiply.cuh"

// A group of lanes takes each row: some across C's columns, with VECTORS of N columns each, and
// some along A's entries. Only `along_log2` bears on the order of a sum.
template <u32 N, u32 VECTORS>
DEVICE void multiply_rows(const Operands& call, u32 across_log2, u32 along_log2) {
    constexpr u32 IN_FLIGHT = 4 / VECTORS;
    const u32 across = 1u << across_log2, along = 1u << along_log2, apart = across * N;
    const u32 lane = threadIdx.x >> across_log2 & (along - 1);
    const u64 row = global_thread() >> (across_log2 + along_log2);
    const u64 column = (blockIdx.y * across * VECTORS + (threadIdx.x & (across - 1))) * N;
    const bool inside = row < call.a.rows && column < call.cols;
    const T alpha = call.alpha.get();
    const Range entries = inside && !is_zero(alpha) ? call.a.row(row) : Range{0, 0};
    const u32 length = u32(entries.length());
    const Column* columns = call.a.columns + entries.start;
    const Stored *values = call.own_values() + entries.start,
                 *b = call.before_base(call.own_b() + column);

    // The columns come a step early, so that a step waits for memory only once.
    Column named[IN_FLIGHT];
    auto load_columns = [&](u32 at) {
#pragma unroll
        for (u32 turn = 0; turn < IN_FLIGHT; ++turn, at += along)
            if (at < length) named[turn] = __ldg(columns + at);
    };
    load_columns(lane);
    Vector<N> sums[VECTORS] = {};
#pragma unroll 1
    for (u32 first = lane; first < length; first += IN_FLIGHT * along) {
        Stored factors[IN_FLIGHT];
        Packed<N> gathered[IN_FLIGHT][VECTORS];
#pragma unroll
        for (u32 turn = 0, at = first; turn < IN_FLIGHT; ++turn, at += along) {
            if (at < length) factors[turn] = values[at];
#pragma unroll
            for (u32 part = 0; part < VECTORS; ++part)
                if (at < length)
                    gathered[turn][part] =
                        Packed<N>::load(call.row_of_b(b, named[turn]) + part * apart);
        }
        load_columns(first + IN_FLIGHT * along);
#pragma unroll
        for (u32 turn = 0, at = first; turn < IN_FLIGHT; ++turn, at += along)
#pragma unroll
            for (u32 part = 0; part < VECTORS; ++part)
                if (at < length) sums[part].add(T(factors[turn]), gathered[turn][part]);
    }

    const T beta = call.beta.get();
#pragma unroll
    for (u32 part = 0; part < VECTORS; ++part) {
        Vector<N>& sum = sums[part];
#pragma unroll
        for (T& element : sum.elements) element = sum_lanes(element, along, across);
        if (!inside || lane > 0) continue;
        Stored* to = call.own_c(row, column) + part * apart;
        Packed<N> result = is_zero(beta) ? Packed<N>{} : Packed<N>::load(to);
#pragma unroll
        for (u32 at = 0; at < N; ++at) {
            const Stored old = result.get(at);
            result.set(at, blend(alpha, sum.elements[at], beta, &old));
        }
        result.store(to);
    }
}

KERNEL multiply_rows_narrow(Operands call, u64 across_log2, u64 along_log2) {
    multiply_rows<1, 1>(call, u32(across_log2), u32(along_log2));
}

// The rows of B and C must be whole, aligned vectors. Launch bounds slow this one by a fifth.
KERNEL multiply_rows_wide(Operands call, u64 across_log2, u64 along_log2) {
    multiply_rows<WIDEST, 1>(call, u32(across_log2), u32(along_log2));
}

// They must also be whole panels.
KERNEL __launch_bounds__(BLOCK, sizeof(Stored) == 2 ? 4 : 5)
    multiply_rows_double(Operands call, u64 across_log2, u64 along_log2) {
    multiply_rows<WIDEST, 2>(call, u32(across_log2), u32(along_log2));
}

// For column-major operands and short rows that lie near each other's: a thread for each row, so
// that a warp reads and writes down the columns. It takes no batch.
KERNEL multiply_columns(Operands call) {
    constexpr u32 AT_ONCE = 64 / sizeof(T) < 8 ? 64 / sizeof(T) : 8;
    const u64 row = u64(blockIdx.x) * BLOCK + threadIdx.x;
    if (row >= call.a.rows) return;
    const T alpha = call.alpha.get(), beta = call.beta.get();
    const Range entries = is_zero(alpha) ? Range{0, 0} : call.a.row(row);
    for (u64 first = blockIdx.y * u64(AT_ONCE); first < call.cols;
         first += gridDim.y * u64(AT_ONCE)) {
        const u32 width = u32(min(call.cols - first, u64(AT_ONCE)));
        T sums[AT_ONCE] = {};
#pragma unroll 2
        for (u64 entry = entries.start; entry < entries.end; ++entry) {
            const T factor = T(call.values[entry]);
            const Stored* from = call.b.at(call.a.column(entry), first);
#pragma unroll
            for (u32 at = 0; at < AT_ONCE; ++at)
                sums[at] = mul_add(factor, T(from[min(at, width - 1) * call.b.across]), sums[at]);
        }
#pragma unroll
        for (u32 at = 0; at < AT_ONCE; ++at)
            if (Stored* to = call.c.at(row, first + at); at < width)
                *to = blend(alpha, sums[at], beta, to);
    }
}
