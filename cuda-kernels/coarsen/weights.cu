// The sizes and weights of a level's rows, as `src/ops/coarsen/contract.rs` defines them.
// Variants: scalar

#include "rows.cuh"

KERNEL size_diagonal(Matrix a, f64* sizes, u64* is_faulty) {
    const u64 row = global_thread();
    if (row >= a.pattern.rows) return;
    const f64 size = sizes[row] = size_of(a.diagonal(row));
    a.for_each(row, [&](u32, T value) {
        const c64 parts = to_c64(value);
        if (!isfinite(parts.re) || !isfinite(parts.im) || (size == 0 && !is_zero(value)))
            *is_faulty = 1;
    });
}

KERNEL find_units(Matrix a, const f64* gross, f64 noise, f64* units) {
    const u64 row = global_thread();
    if (row >= a.pattern.rows) return;
    const f64 size = size_of(a.diagonal(row));
    units[row] = size > noise * gross[row] && is_normal(size) ? 1 / sqrt(size) : 0;
}

// Each row has two shares. Their dampings are summed as whole numbers, so the order does not count.
KERNEL find_shares(Matrix a, const f64* units, f64* shares, u64* dampings) {
    const u64 row = global_thread();
    const bool exists = row < a.pattern.rows;
    f64 own[2] = {};
    if (exists) {
        a.for_each(row, [&](u32 column, T value) {
            const f64 size = size_of(value) * units[row];
            own[0] += size, own[1] += size * units[column];
        });
        shares[2 * row] = own[0] *= units[row], shares[2 * row + 1] = own[1];
    }
    for (u32 kind = 0; kind < 2; ++kind) {
        const u64 sum = reduce_block(exists ? u64(0x1p30 / fmax(own[kind], 1.0)) : 0,
                                     [](u64 one, u64 other) { return one + other; });
        if (threadIdx.x == 0) atomicAdd(dampings + kind, sum);
    }
}

KERNEL find_weights(Matrix a, const f64* shares, const u64* dampings, f64 margin, T* weights,
                    T* reciprocals) {
    const u64 row = global_thread();
    if (row >= a.pattern.rows) return;
    const f64 share = shares[2 * row + (dampings[1] > margin * dampings[0])];
    const T reciprocal = reciprocals[row] = scale(from_real(Real(share)), a.diagonal(row));
    const T weight = from_real(1) / reciprocal;
    weights[row] = is_normal(Real(size_of(weight))) ? weight : T{};
}

KERNEL spread_gross(Matrix p, const f64* gross, f64* shares) {
    const u64 row = global_thread();
    if (row < p.pattern.rows) shares[row] = gross[row] * p.sum_of_sizes(row);
}

KERNEL gather_gross(Matrix adjoint, const f64* shares, f64* gross) {
    const u64 row = global_thread();
    if (row >= adjoint.pattern.rows) return;
    f64 sum = 0;
    adjoint.for_each(row, [&](u32 fine, T weight) { sum += size_of(weight) * shares[fine]; });
    gross[row] = sum;
}

KERNEL find_settled(Matrix a, f64 dominance, u8* are_settled) {
    const u64 row = global_thread();
    if (row >= a.pattern.rows) return;
    const f64 sum = a.sum_of_sizes(row);
    are_settled[row] = size_of(a.diagonal(row)) >= dominance * fmax(sum, 1.0) || sum == 0;
}
