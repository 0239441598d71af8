// The pattern of the blocks that cover a CSR matrix.
// Variants: width

#include "blocks.cuh"
#include "matrix.cuh"

// Merges each `dim` rows of A, and numbers their columns by block, leaving them unsorted and
// repeated. Its product with the identity, also written here, is the pattern of the blocks.
KERNEL coarsen(Pattern a, u64 dim, Indices offsets, Column* columns, Indices counting) {
    u64 at = global_thread();
    if (at <= divide_up(a.rows, dim)) offsets.set(at, a.offsets[min(at * dim, a.rows)]);
    if (at < a.nnz) columns[at] = Column(a.column(at) / dim);
    if (at <= divide_up(a.cols, dim)) counting.set(at, at);
}

// Finds the entry of A, if any, for each value of the blocks.
KERNEL find_elements(Pattern a, Pattern blocks, Geometry geometry, Indices sources, u64 len) {
    u64 position = global_thread(), entry;
    if (position >= len) return;
    u32 down, across;
    geometry.locate(position, entry, down, across);
    u64 row = (blocks.offsets.lower_bound(0, blocks.rows, entry + 1) - 1) * geometry.dim + down;
    Range found =
        row < a.rows ? a.find(row, blocks.column(entry) * geometry.dim + across) : Range{0, 0};
    sources.set(position, found.length() ? found.start : SourceCodes{a.nnz}.zero());
}
