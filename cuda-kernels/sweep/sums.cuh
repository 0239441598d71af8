// The sums of a sweep. Whichever block of a panel finishes last joins them in order, and runs the
// formulas.
#pragma once

#include "flags.cuh"
#include "program.cuh"

// What an operand's `form` may say: that it is the result of an earlier step, and so is not loaded;
// that it is weighted; and that it is column-major.
EXPORTED u32 IS_FIRST_RESULT = 1, IS_SECOND_RESULT = 2, IS_WEIGHTED = 4, IS_BY_COLUMNS = 8;

// An element's position in a block of either layout.
struct Place {
    u64 by_rows, by_columns;
};

// What a thread has of an element beside its loads.
struct Element {
    T weight, results[2];
};

struct Operand {
    // Null if it is not to be loaded.
    T* origin;
    u64 form;

    DEVICE T* at(Place place) const {
        return origin + (form & IS_BY_COLUMNS ? place.by_columns : place.by_rows);
    }

    DEVICE T load(Place place) const { return origin ? *at(place) : T{}; }

    DEVICE T value(T loaded, const Element& own) const {
        const T plain = form & IS_FIRST_RESULT    ? own.results[0]
                        : form & IS_SECOND_RESULT ? own.results[1]
                                                  : loaded;
        return form & IS_WEIGHTED ? scale(own.weight, plain) : plain;
    }
};

// The kinds of sum, where zero is none.
EXPORTED u32 DOT = 1, NORM = 2;

// A dot product's parts, or the sums of squares as they are, enlarged and shrunk.
EXPORTED u32 WORDS_PER_SUM = 3;

struct Sum {
    u64 kind, slot;
    Operand x, y;

    DEVICE u32 words() const { return kind == NORM ? 3 : kind == DOT ? 1 + IS_COMPLEX : 0; }

    DEVICE void add(f64* words, T loaded_x, T loaded_y, const Element& own) const {
        const c64 left = to_c64(x.value(loaded_x, own)), right = to_c64(y.value(loaded_y, own));
        auto add_square = [&](f64& word, f64 by) {
            word = fma(by * left.re, by * left.re, word);
            if (IS_COMPLEX) word = fma(by * left.im, by * left.im, word);
        };
        if (kind == NORM) {
            add_square(words[0], 1), add_square(words[1], 0x1p600), add_square(words[2], 0x1p-600);
        } else if (IS_COMPLEX) {
            const c64 sum = mul_add(conjugate(left), right, c64{words[0], words[1]});
            words[0] = sum.re, words[1] = sum.im;
        } else {
            words[0] = fma(left.re, right.re, words[0]);
        }
    }

    DEVICE Double total(const f64* words) const {
        if (kind == DOT) return as_double({words[0], words[1]});
        const bool is_tiny = words[0] <= 0x1p-900, is_huge = isinf(words[0]);
        const f64 root = sqrt(is_tiny ? words[1] : is_huge ? words[2] : words[0]);
        return as_double({root * (is_tiny ? 0x1p-600 : is_huge ? 0x1p600 : 1), 0});
    }
};

constexpr u32 WORDS = 2 * WORDS_PER_SUM;

struct Ending {
    Sum first, second;
    const T* weights;
    // The words of each column of each block, and for each panel a counter of zero.
    f64* parts;
    u64* arrivals;
    Program program;

    DEVICE bool uses(u32 word) const {
        return word % WORDS_PER_SUM < (word < WORDS_PER_SUM ? first : second).words();
    }

    // The whole block must call. It is one of the panel's `splits`, and its threads take turns at
    // the panel's `across` columns.
    template <u32 MOST_ACROSS>
    DEVICE void finish(f64 (&words)[WORDS], u32 across, u64 panel, u32 split, u32 splits) const {
        __shared__ f64 shares[WORDS][BLOCK / WARP][MOST_ACROSS];
        __shared__ Double slots[SLOTS][MOST_ACROSS];
        const u32 lane = threadIdx.x & (across - 1), line = threadIdx.x / across;
        const u64 column = panel * across + lane;
        // The first line's threads get the result.
        auto join_lines = [&] {
#pragma unroll
            for (u32 word = 0; word < WORDS; ++word) {
                if (!uses(word)) continue;
                const f64 share = sum_lanes(words[word], WARP / across, across);
                if (threadIdx.x % WARP < across) shares[word][threadIdx.x / WARP][lane] = share;
            }
            __syncthreads();
#pragma unroll
            for (u32 word = 0; word < WORDS; ++word) {
                if (line > 0 || !uses(word)) continue;
                words[word] = 0;
#pragma unroll
                for (u32 warp = 0; warp < BLOCK / WARP; ++warp)
                    words[word] += shares[word][warp][lane];
            }
        };
        auto part = [&](u32 word, u32 split) -> f64& {
            return parts[((panel * WORDS + word) * splits + split) * across + lane];
        };

        // No block changes a register until all have arrived.
        if (column < program.cols)
            for (u32 slot = line; slot < u32(program.named_count); slot += BLOCK / across)
                slots[slot][lane] = program.load(slot, column);
        join_lines();
        if (splits > 1) {
#pragma unroll
            for (u32 word = 0; word < WORDS; ++word)
                if (line == 0 && uses(word)) part(word, split) = words[word];
            if (!arrives_last(arrivals + panel, splits)) return;
#pragma unroll
            for (f64& word : words) word = 0;
#pragma unroll 2
            for (u32 other = line; other < splits; other += BLOCK / across)
#pragma unroll
                for (u32 word = 0; word < WORDS; ++word)
                    words[word] += uses(word) ? part(word, other) : 0;
            join_lines();
        }

        const bool goes_on = column < program.cols && real_part(slots[0][lane]) == 0;
        __syncthreads();
        if (line == 0 && goes_on) {
            if (first.kind) slots[first.slot][lane] = first.total(words);
            if (second.kind) slots[second.slot][lane] = second.total(words + WORDS_PER_SUM);
            program.run(&slots[0][lane], MOST_ACROSS);
        }
        __syncthreads();
        for (u32 slot = line; goes_on && slot < u32(program.named_count); slot += BLOCK / across)
            program.store(slot, column, slots[slot][lane]);
    }
};
