// A sweep in one launch: updates, sums and formulas.
// Variants: scalar

#include "sums.cuh"

// A row of the registers, or if that is null a constant.
struct Factor {
    const c64* row;
    f64 constant;

    DEVICE T in(u64 column) const {
        T rounded;
        round_into(row ? row[column] : c64{constant, 0}, rounded);
        return rounded;
    }
};

struct Update {
    Factor alpha, beta;
    // `to` has no origin if there is no such update, or the next overwrites it.
    Operand x, y, to;
};

DEVICE T combine(T alpha, T x, T beta, T y) {
    if (is_zero(alpha)) return is_zero(beta) ? T{} : scale(beta, y);
    return is_zero(beta) ? scale(alpha, x) : scale(alpha, x) + scale(beta, y);
}

struct Pass {
    Update first, second;
    // A panel's columns, as a power of two, and its blocks.
    u64 rows, across_log2, splits;
    Ending ending;
};

template <u32 MOST_ACROSS>
DEVICE void sweep(const Pass& call) {
    const auto& [first, second, rows, across_log2, all_splits, ending] = call;
    const u32 across = MOST_ACROSS > 1 ? 1u << across_log2 : 1, down = BLOCK / across;
    const u32 splits = u32(all_splits), panel = MOST_ACROSS > 1 ? blockIdx.x / splits : 0;
    const u32 split = blockIdx.x - panel * splits;
    const u64 cols = MOST_ACROSS > 1 ? ending.program.cols : 1;
    const u64 wanted = u64(panel) * across + threadIdx.x % across, column = min(wanted, cols - 1);
    const T coefficients[] = {first.alpha.in(column), first.beta.in(column),
                              second.alpha.in(column), second.beta.in(column)};
    const bool has_stopped = ending.program.has_stopped(column);

    f64 words[WORDS] = {};
#pragma unroll 1
    for (u64 row = split * down + threadIdx.x / across; row < rows; row += splits * down) {
        const Place place{row * cols + column, column * rows + row};
        const T loaded[] = {first.x.load(place),         first.y.load(place),
                            second.x.load(place),        second.y.load(place),
                            ending.first.x.load(place),  ending.first.y.load(place),
                            ending.second.x.load(place), ending.second.y.load(place)};
        Element own{ending.weights ? ending.weights[row] : T{}, {}};
        // Asked only now, so that the first loads need not wait for the answer.
        const bool writes = !has_stopped && wanted < cols;
        own.results[0] =
            combine(coefficients[0], first.x.value(loaded[0], own), coefficients[1], loaded[1]);
        own.results[1] = combine(coefficients[2], second.x.value(loaded[2], own), coefficients[3],
                                 second.y.value(loaded[3], own));
        if (writes && first.to.origin) *first.to.at(place) = own.results[0];
        if (writes && second.to.origin) *second.to.at(place) = own.results[1];
        if (ending.first.kind) ending.first.add(words, loaded[4], loaded[5], own);
        if (ending.second.kind) ending.second.add(words + WORDS_PER_SUM, loaded[6], loaded[7], own);
        if (!writes) break;
    }
    if (MOST_ACROSS == 1 && has_stopped) return;
    if (ending.first.kind || ending.program.step_count)
        ending.finish<MOST_ACROSS>(words, across, panel, split, splits);
}

KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 2 : 4) sweep_column(Pass call) { sweep<1>(call); }

KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 2 : 4) sweep_columns(Pass call) {
    sweep<WARP>(call);
}
