// The pattern of the elements of a BSR matrix.
// Variants: width

#include "blocks.cuh"
#include "matrix.cuh"

KERNEL count_elements(Pattern blocks, Geometry geometry, Indices counts) {
    u64 row = global_thread();
    if (row >= geometry.rows) return;
    Range entries = blocks.row(row / geometry.dim);
    counts.set(row, entries.length() ? (entries.length() - 1) * geometry.dim +
                                           geometry.width(blocks.column(entries.end - 1))
                                     : 0);
}

KERNEL list_elements(Pattern blocks, Geometry geometry, Indices offsets, u64 nnz, Column* columns,
                     Indices sources) {
    for_each_entry(offsets, geometry.rows, nnz, [&](bool exists, u64 row, u64 position) {
        if (!exists) return;
        u64 number = position - offsets[row], within = number % geometry.dim;
        u64 entry = blocks.offsets[row / geometry.dim] + number / geometry.dim;
        columns[position] = Column(blocks.column(entry) * geometry.dim + within);
        sources.set(position, geometry.at(entry, u32(row % geometry.dim), u32(within)));
    });
}
