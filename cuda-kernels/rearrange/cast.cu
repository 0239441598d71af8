// Changing the precision of values.
// Variants: scalar

#include "scalar.cuh"

using Double = cuda::std::conditional_t<sizeof(Real) < sizeof(T), c64, f64>;

// A thread for each real or imaginary part.
template <class From, class To>
DEVICE void cast_parts(const void* from, void* to, u64 parts) {
    const u64 at = global_thread();
    if (at < parts) static_cast<To*>(to)[at] = To(static_cast<const From*>(from)[at]);
}

KERNEL to_double(const T* from, Double* to, u64 parts) { cast_parts<Real, f64>(from, to, parts); }

KERNEL round_double(const Double* from, T* to, u64 parts) {
    cast_parts<f64, Real>(from, to, parts);
}
