// The values of a sum of BSR matrices, on its known pattern.
// Variants: scalar width

#include "block_matrix.cuh"
#include "script.cuh"

// A thread for each value of C.
KERNEL add_blocks(Coefficient alpha, BlockMatrix a, Coefficient beta, BlockMatrix b, Script script,
                  BlockMatrix c) {
    u64 entry;
    u32 row, column;
    c.geometry.locate(global_thread(), entry, row, column);
    if (entry >= c.pattern.nnz || column >= c.geometry.width(c.pattern.column(entry))) return;
    const u64 last = c.pattern.rows - 1;
    if (entry >= c.pattern.offsets[last] && row >= c.geometry.height(last)) return;

    const u64 tile = script.starts.lower_bound(0, script.tiles, entry + 1) - 1;
    const Sources from = script.sources(tile, u32(entry - script.starts[tile]));
    // Adding to a negative zero keeps the sign of any other zero.
    T sum = from.in_a ? scale(alpha.get(), a.at(from.a, row, column)) : -T{};
    if (from.in_b) sum = sum + scale(beta.get(), b.at(from.b, row, column));
    c.at(entry, row, column) = sum;
}
