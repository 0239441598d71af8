// Changing the type of values.
// Variants: scalar

#include "scalar.cuh"

// Each value of `to` has one or two parts, which are floats or doubles.
KERNEL cast(const T* from, u64 len, void* to, u64 parts, u64 is_double) {
    const u64 at = global_thread();
    if (at >= len) return;
    const c64 value = to_c64(from[at]);
    for (u64 part = 0; part < parts; ++part) {
        const f64 exact = part == 0 ? value.re : value.im;
        if (is_double) static_cast<f64*>(to)[at * parts + part] = exact;
        else static_cast<f32*>(to)[at * parts + part] = f32(exact);
    }
}
