// Classical coarsening: the independent set of De Sterck, Yang and Heys (2006), and the CPU's
// interpolation, whose sums are a sparse product here.
// Variants: scalar

#include <cuda/std/utility>

#include "rows.cuh"

// The first two are what `find_settled` writes.
enum Role : u8 { OPEN, SETTLED, FINE, COARSE };

EXPORTED u32 MOST_KEPT_WEIGHTS = 6;

DEVICE f64 pull(T coupling) { return -f64(real_part(coupling)); }

struct Splitting {
    Matrix a;
    u8* roles;
    // The least pull that is strong in each row.
    f64* limits;

    // Visits the unknowns that a row depends on strongly.
    template <class Visit>
    DEVICE void for_each_strong(u64 row, Visit visit) const {
        const f64 limit = limits[row];
        a.for_each(row, [&](u32 column, T value) {
            if (pull(value) >= limit && roles[column] != SETTLED) visit(column, value);
        });
    }
};

// It also counts each unknown's dependants, from zero.
KERNEL find_limits(Splitting splitting, f64 strength, u32* dependants) {
    const u64 row = global_thread();
    if (row >= splitting.a.pattern.rows) return;
    f64 strongest = 0;
    splitting.a.for_each(row, [&](u32 column, T value) {
        if (splitting.roles[column] != SETTLED) strongest = fmax(strongest, pull(value));
    });
    const bool has_strong = splitting.roles[row] == OPEN && strongest > 0;
    splitting.limits[row] = has_strong ? strength * strongest : INFINITY;
    splitting.for_each_strong(row, [&](u32 column, T) { atomicAdd(dependants + column, 1); });
}

// Of two open unknowns with a strong coupling, the one with fewer dependants loses the round.
KERNEL compete(Splitting splitting, const u32* dependants, u32* lost_in, u64 round) {
    const u64 row = global_thread();
    if (row >= splitting.a.pattern.rows || splitting.roles[row] != OPEN) return;
    auto rank = [&](u32 of) { return u64(dependants[of]) << 32 | shuffled(of); };
    const u64 own = rank(u32(row));
    splitting.for_each_strong(row, [&](u32 column, T) {
        if (splitting.roles[column] == OPEN)
            lost_in[rank(column) < own ? column : row] = u32(round);
    });
}

// The winners become coarse, and those that depend on them fine. No thread's verdict depends on
// whether another has written its own yet.
KERNEL settle_round(Splitting splitting, const u32* dependants, const u32* lost_in, u64 round,
                    u32* are_coarse, u64* is_unfinished) {
    const u64 row = global_thread();
    volatile u8* roles = splitting.roles;
    if (row >= splitting.a.pattern.rows || roles[row] != OPEN) return;
    if (lost_in[row] != round) {
        are_coarse[row] = dependants[row] > 0 || isfinite(splitting.limits[row]);
        roles[row] = are_coarse[row] ? COARSE : FINE;
        return;
    }
    bool is_served = false;
    splitting.for_each_strong(row, [&](u32 column, T) {
        const u8 role = roles[column];
        is_served |= role == COARSE || (role == OPEN && lost_in[column] != round);
    });
    if (is_served) roles[row] = FINE;
    else *is_unfinished = 1;
}

// How an unknown stands for its coarse neighbours.
KERNEL list_nearest(Splitting splitting, Indices numbers, Output output) {
    const u64 row = global_thread();
    if (row >= splitting.a.pattern.rows) return;
    output.write_row(row, [&](auto put) {
        if (splitting.roles[row] == COARSE) return put(numbers[row], from_real(1));
        T coarse{}, fine{};
        Real count = 0;
        if (output.values)
            splitting.for_each_strong(row, [&](u32 column, T value) {
                if (splitting.roles[column] == COARSE) coarse = coarse + value;
                else fine = fine + value, count += 1;
            });
        const T share = from_real(1) / (coarse + fine * from_real(1 / max(count, Real(1))));
        splitting.for_each_strong(row, [&](u32 column, T value) {
            if (splitting.roles[column] == COARSE) put(numbers[column], value * share);
        });
    });
}

// A coarse unknown needs only itself.
KERNEL list_strong(Splitting splitting, Output output) {
    const u64 row = global_thread();
    if (row >= splitting.a.pattern.rows) return;
    output.write_row(row, [&](auto put) {
        if (splitting.roles[row] == COARSE) put(row, from_real(1));
        else splitting.for_each_strong(row, put);
    });
}

// The rules of `src/ops/coarsen/rules.rs`. Weights and ties together fit `MOST_KEPT_WEIGHTS`.
struct Truncation {
    u64 most_weights;
    f64 least_share, tie_share;
};

// Turns a row's couplings to coarse unknowns into a few weights with the same sum.
KERNEL truncate_rows(Splitting splitting, Matrix couplings, Truncation rules, Output output) {
    const u64 row = global_thread();
    if (row >= couplings.pattern.rows) return;
    output.write_row(row, [&](auto put) {
        if (splitting.roles[row] == COARSE) return couplings.for_each(row, put);
        // The strongest, in order. Among equals the first comes first.
        f64 sizes[MOST_KEPT_WEIGHTS] = {};
        u32 columns[MOST_KEPT_WEIGHTS] = {};
        T all{};
        couplings.for_each(row, [&](u32 column, T value) {
            all = all + value;
            f64 size = pull(value);
            bool is_placed = false;
#pragma unroll
            for (u32 at = 0; at < MOST_KEPT_WEIGHTS; ++at)
                if ((is_placed |= size > sizes[at]))
                    cuda::std::swap(size, sizes[at]), cuda::std::swap(column, columns[at]);
        });
        f64 last_size = INFINITY, tie = 0;
        u32 last_column = 0;
#pragma unroll
        for (u32 at = 0; at < MOST_KEPT_WEIGHTS; ++at) {
            if (sizes[at] > rules.least_share * sizes[0] && sizes[at] >= tie)
                last_size = sizes[at], last_column = columns[at];
            if (at + 1 == rules.most_weights) tie = rules.tie_share * sizes[at];
        }
        auto for_each_kept = [&](auto visit) {
            couplings.for_each(row, [&](u32 column, T value) {
                if (pull(value) > last_size || (pull(value) == last_size && column <= last_column))
                    visit(column, value);
            });
        };

        T kept{}, row_sum{};
        if (output.values) {
            for_each_kept([&](u32, T value) { kept = kept + value; });
            splitting.a.for_each(row, [&](u32 column, T value) {
                if (splitting.roles[column] != SETTLED) row_sum = row_sum + value;
            });
        }
        // A negative row sum must not make the weights add up to more than one.
        const T factor = (pull(row_sum) < 0 ? all / (all + -row_sum) : from_real(1)) / kept;
        for_each_kept([&](u32 column, T value) { put(column, value * factor); });
    });
}

KERNEL list_strongest(Matrix p, Output output) {
    const u64 row = global_thread();
    if (row >= p.pattern.rows) return;
    output.write_row(row, [&](auto put) {
        f64 most = -1;
        u32 strongest = 0;
        p.for_each(row, [&](u32 column, T weight) {
            if (size_of(weight) >= most) most = size_of(weight), strongest = column;
        });
        if (most >= 0) put(strongest, from_real(1));
    });
}
