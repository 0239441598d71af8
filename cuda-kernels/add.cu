// The values of α·A + β·B, from the map that `add_pattern.cu` made.
// Variants: scalar

#include "indices.cuh"
#include "scalar.cuh"

struct Summand {
    Coefficient coefficient;
    const T* values;
    // For each entry of the sum, the entry here, or `nnz` for none.
    Indices sources;
    u64 nnz;
};

KERNEL add_values(Summand a, Summand b, T* values, u64 len) {
    u64 at = global_thread();
    if (at >= len) return;
    u64 in_a = a.sources[at], in_b = b.sources[at];
    T sum = in_a < a.nnz ? scale(a.coefficient.get(), a.values[in_a]) : T{};
    values[at] = in_b < b.nnz ? sum + scale(b.coefficient.get(), b.values[in_b]) : sum;
}
