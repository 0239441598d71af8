// The softmax of each row's real parts, with a group of lanes for each row.
// Variants: scalar half

#include "indices.cuh"
#include "scalar.cuh"

KERNEL normalize_rows(Indices offsets, u64 rows, Stored* values, u64 lanes) {
    const u64 row = global_thread() / lanes;
    const u64 first = row < rows ? offsets[row] + threadIdx.x % lanes : 0,
              end = row < rows ? offsets[row + 1] : 0;
    auto score = [&](u64 entry) { return real_part(T(values[entry])); };

    Real largest = -INFINITY;
    for (u64 entry = first; entry < end; entry += lanes) largest = fmax(largest, score(entry));
    largest = reduce_lanes(largest, u32(lanes), 1, [](Real a, Real b) { return fmax(a, b); });
    // A long row's later weights would round away in single precision.
    f64 sum = 0;
    for (u64 entry = first; entry < end; entry += lanes) sum += exp(score(entry) - largest);
    const Real total = Real(sum_lanes(sum, u32(lanes), 1));
    for (u64 entry = first; entry < end; entry += lanes)
        values[entry] = Stored(from_real(exp(score(entry) - largest) / total));
}
