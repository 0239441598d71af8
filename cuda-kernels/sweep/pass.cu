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

    DEVICE T apply(T alpha, T loaded_x, T beta, T loaded_y, const Element& own) const {
        const T left = is_zero(alpha) ? T{} : scale(alpha, x.value(loaded_x, own));
        const T right = scale(beta, y.value(loaded_y, own));
        const T result = is_zero(beta) ? left : is_zero(alpha) ? right : left + right;
        if (to.origin) *to.at(own) = result;
        return result;
    }
};

struct Pass {
    Update first, second;
    // A panel's columns, as a power of two, and its blocks.
    u64 rows, panels, across_log2, splits;
    Ending ending;
};

template <u32 MOST_ACROSS>
DEVICE void sweep(const Pass& call) {
    constexpr bool IS_ONE_COLUMN = MOST_ACROSS == 1;
    const auto& [first, second, rows, panels, across_log2, all_splits, ending] = call;
    const u32 across = IS_ONE_COLUMN ? 1 : 1u << across_log2, down = BLOCK / across;
    const u32 splits = u32(all_splits), workers = u32(panels) * splits;
    if (blockIdx.x >= workers) {
        // With one column that has stopped, no block leaves a part.
        if (IS_ONE_COLUMN && ending.program.has_stopped(0)) return;
        for (u32 number = blockIdx.x - workers; number < u32(panels); number += MOST_JOINERS)
            Panel<MOST_ACROSS>{ending, number, across, splits}.join(false);
        return;
    }

    const Panel<MOST_ACROSS> panel{ending, IS_ONE_COLUMN ? 0 : blockIdx.x / splits, across, splits};
    const u32 split = blockIdx.x - panel.number * splits;
    const u64 cols = IS_ONE_COLUMN ? 1 : ending.program.cols,
              column = min(panel.column(), cols - 1);
    const T coefficients[] = {first.alpha.in(column), first.beta.in(column),
                              second.alpha.in(column), second.beta.in(column)};
    const bool is_idle = ending.program.has_stopped(column) || panel.column() >= cols;

    f64 words[WORDS] = {};
#pragma unroll 1
    for (u64 row = split * down + threadIdx.x / across; row < rows; row += splits * down) {
        Element own{row * cols + column, column * rows + row,
                    ending.weights ? ending.weights[row] : T{}};
        const T loaded[] = {first.x.load(own),         first.y.load(own),
                            second.x.load(own),        second.y.load(own),
                            ending.first.x.load(own),  ending.first.y.load(own),
                            ending.second.x.load(own), ending.second.y.load(own)};
        // Asked only now, so that the first loads need not wait for the answer.
        if (is_idle) break;
        own.results[0] = first.apply(coefficients[0], loaded[0], coefficients[1], loaded[1], own);
        if (second.to.origin)
            own.results[1] =
                second.apply(coefficients[2], loaded[2], coefficients[3], loaded[3], own);
        ending.first.add(words, loaded[4], loaded[5], own);
        ending.second.add(words + WORDS_PER_SUM, loaded[6], loaded[7], own);
    }
    if (ending.used_words && !(IS_ONE_COLUMN && is_idle)) panel.leave_part(words, split);
}

KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 2 : 4) sweep_column(Pass call) { sweep<1>(call); }

KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 2 : 4) sweep_columns(Pass call) {
    sweep<WARP>(call);
}
