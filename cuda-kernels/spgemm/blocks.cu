// The values of a product of BSR matrices, on its known pattern.
// Variants: scalar width

#include "block_matrix.cuh"

struct BlockProduct {
    Coefficient alpha;
    BlockMatrix a, b;
    Coefficient beta;
    BlockMatrix d;
    BlockMatrix c;
};

// A thread block takes a block row, and adds its summands in turn. DIM is the blocks' size, or 0.
template <u32 DIM>
DEVICE void sum_block_row(const BlockProduct& product) {
    const auto &a = product.a, &b = product.b, &d = product.d;
    const BlockMatrix& c = product.c;
    const u64 block_row = blockIdx.x, dim = DIM ? DIM : c.geometry.dim;
    const u32 height = c.geometry.height(block_row);
    const Range result = c.pattern.row(block_row);

    // Calls `update(C's element, entry, row, column)` for each element of one row of `pattern`.
    auto for_each_element = [&](const Pattern& pattern, u64 number, auto update) {
        const Range entries = pattern.row(number);
        for (u64 at = threadIdx.x; at < entries.length() * dim * dim; at += blockDim.x) {
            const u64 entry = entries.start + at / (dim * dim),
                      block_column = pattern.column(entry);
            const u32 row = u32(at / dim % dim), column = u32(at % dim);
            if (row < height && column < c.geometry.width(block_column))
                update(c.at(c.pattern.lower_bound(result, block_column), row, column), entry, row,
                       column);
        }
        __syncthreads();
    };

    for_each_element(c.pattern, block_row, [](T& element, u64, u32, u32) { element = T{}; });
    const T alpha = product.alpha.get(), beta = product.beta.get();
    const Range factors = a.pattern.row(block_row);
    for (u64 factor = factors.start; factor < factors.end; ++factor) {
        const u64 inner = a.pattern.column(factor);
        const u32 depth = a.geometry.width(inner);
        for_each_element(b.pattern, inner, [&](T& element, u64 entry, u32 row, u32 column) {
            T sum{};
#pragma unroll(DIM ? DIM : 1)
            for (u32 at = 0; at < dim; ++at)
                if (at < depth) sum = mul_add(a.at(factor, row, at), b.at(entry, at, column), sum);
            element = element + scale(alpha, sum);
        });
    }
    if (!d.pattern.exists()) return;
    for_each_element(d.pattern, block_row, [&](T& element, u64 entry, u32 row, u32 column) {
        element = element + scale(beta, d.at(entry, row, column));
    });
}

KERNEL sum_blocks_2(BlockProduct product) { sum_block_row<2>(product); }

KERNEL sum_blocks_3(BlockProduct product) { sum_block_row<3>(product); }

KERNEL sum_blocks_4(BlockProduct product) { sum_block_row<4>(product); }

KERNEL sum_blocks(BlockProduct product) { sum_block_row<0>(product); }
