// The values of α·A + β·B, from the script that `add_pattern.cu` wrote.
// Variants: scalar

#include "scalar.cuh"
#include "script.cuh"

KERNEL add_values(Script script, Coefficient scale_a, const T* a, Coefficient scale_b, const T* b,
                  T* values) {
    const T alpha = scale_a.get(), beta = scale_b.get();
    script.follow(values, [&](Sources from) {
        const T left = from.in_a ? a[from.a] : T{}, right = from.in_b ? b[from.b] : T{};
        // Negative zero changes nothing that it is added to.
        return (from.in_a ? scale(alpha, left) : -T{}) + (from.in_b ? scale(beta, right) : -T{});
    });
}
