// Each row's largest magnitude.
// Variants: scalar width

#include <cuda/std/limits>

#include "blocks.cuh"
#include "matrix.cuh"
#include "scalar.cuh"

// A group of lanes takes each row. NaN is passed over, and a magnitude beyond the type's range
// counts as its largest number.
KERNEL find_row_scales(Pattern a, Geometry geometry, const T* values, u64 lanes, T* scales) {
    const u64 row = global_thread() / lanes, lane = threadIdx.x % lanes;
    const Range entries = row < geometry.rows ? a.row(row / geometry.dim) : Range{0, 0};
    const u32 within = u32(row % geometry.dim);
    f64 largest = 0;
    for (u64 entry = entries.start + lane; entry < entries.end; entry += lanes) {
        const u32 width = geometry.dim == 1 ? 1 : geometry.width(a.column(entry));
        for (u32 column = 0; column < width; ++column) {
            const c64 value = to_c64(values[geometry.at(entry, within, column)]);
            largest = fmax(largest, value.im == 0 ? fabs(value.re) : hypot(value.re, value.im));
        }
    }
    largest = reduce_lanes(largest, u32(lanes), 1, [](f64 a, f64 b) { return fmax(a, b); });
    const f64 most = cuda::std::numeric_limits<Real>::max();
    if (row < geometry.rows && lane == 0) scales[row] = from_real(Real(fmin(largest, most)));
}
