// The sums of a sweep. The blocks that take its rows each leave a part. A few more blocks at the
// end of the launch wait for those parts, join them in order, and run the formulas.
#pragma once

#include "flags.cuh"
#include "operand.cuh"
#include "program.cuh"

// The kinds of sum, where zero is none.
EXPORTED u32 DOT = 1, NORM = 2;

// A dot product's parts, or the sums of squares as they are, enlarged and shrunk.
EXPORTED u32 WORDS_PER_SUM = 3;
constexpr u32 WORDS = 2 * WORDS_PER_SUM, WARPS = BLOCK / WARP;

// Any GPU holds more blocks than this, so the waiting ones cannot keep the others from starting.
EXPORTED u32 MOST_JOINERS = 8;

struct Sum {
    u64 kind, slot;
    Operand x, y;

    DEVICE void add(f64* words, T loaded_x, T loaded_y, const Element& own) const {
        if (u32(kind) == 0) return;
        const c64 left = to_c64(x.value(loaded_x, own)), right = to_c64(y.value(loaded_y, own));
        auto add_square = [&](f64& word, f64 by) {
            word = fma(by * left.re, by * left.re, word);
            if (IS_COMPLEX) word = fma(by * left.im, by * left.im, word);
        };
        if (u32(kind) == NORM) {
            add_square(words[0], 1), add_square(words[1], 0x1p600), add_square(words[2], 0x1p-600);
        } else if (IS_COMPLEX) {
            const c64 sum = mul_add(conjugate(left), right, c64{words[0], words[1]});
            words[0] = sum.re, words[1] = sum.im;
        } else {
            words[0] = fma(left.re, right.re, words[0]);
        }
    }

    DEVICE Double total(const f64* words) const {
        if (u32(kind) == DOT) return as_double({words[0], words[1]});
        const bool is_tiny = words[0] <= 0x1p-900, is_huge = isinf(words[0]);
        const f64 root = sqrt(is_tiny ? words[1] : is_huge ? words[2] : words[0]);
        return as_double({root * (is_tiny ? 0x1p-600 : is_huge ? 0x1p600 : 1), 0});
    }
};

struct Ending {
    Sum first, second;
    const T* weights;
    // A bit for each word of the sums that is in use. Formulas need one, even with no sums.
    u64 used_words;
    // The words of each column of each block, inverted. Zero is for one that is yet to come, and
    // the kernel leaves them all so.
    u64* parts;
    Program program;
};

// The `splits` blocks that share the rows of `across` columns, at which their threads take turns.
template <u32 MOST_ACROSS>
struct Panel {
    const Ending& ending;
    const u32 number, across, splits;

    DEVICE u32 own() const { return threadIdx.x & (across - 1); }
    DEVICE u64 column() const { return u64(number) * across + own(); }
    DEVICE bool is_first_in_warp() const { return threadIdx.x % WARP < across; }
    DEVICE bool uses(u32 word) const { return u32(ending.used_words) >> word & 1; }

    DEVICE u64* part(u32 word, u32 split) const {
        return ending.parts + ((u64(number) * WORDS + word) * splits + split) * across + own();
    }

    // Returns what gives a word's sum over the block, in this thread's column. The whole block must
    // call.
    DEVICE auto share(const f64 (&words)[WORDS]) const {
        __shared__ f64 shares[WORDS][WARPS][MOST_ACROSS];
#pragma unroll
        for (u32 word = 0; word < WORDS; ++word) {
            if (!uses(word)) continue;
            const f64 sum = sum_lanes(words[word], WARP / across, across);
            if (is_first_in_warp()) shares[word][threadIdx.x / WARP][own()] = sum;
        }
        __syncthreads();
        return [this](u32 word) {
            f64 total = 0;
#pragma unroll
            for (u32 warp = 0; warp < WARPS; ++warp) total += shares[word][warp][own()];
            return total;
        };
    }

    // The whole block must call. It must have read its coefficients, which may change after this.
    DEVICE void leave_part(const f64 (&words)[WORDS], u32 split) const {
        const auto total = share(words);
        // A warp for each word. A NaN with every bit set becomes another.
        if (const u32 word = threadIdx.x / WARP; uses(word) && is_first_in_warp())
            announce(part(word, split), max(~from_bits<u64>(total(word)), 1ull));
    }

    // Waits for this thread's share of the parts of two words, and adds them up. The words may be
    // the same. Four polls are in flight together.
    DEVICE void collect(u32 first, f64& first_sum, u32 second, f64& second_sum) const {
        const u32 down = BLOCK / across;
#pragma unroll 1
        for (u32 near = threadIdx.x / across; near < splits; near += 2 * down) {
            const u32 apart = near + down < splits ? BLOCK : 0;
            u64 *left = part(first, near), *right = part(second, near), seen[4];
            do
                seen[0] = poll(left), seen[1] = poll(left + apart), seen[2] = poll(right),
                seen[3] = poll(right + apart);
            while (!seen[0] || !seen[1] || !seen[2] || !seen[3]);
            left[0] = left[apart] = right[0] = right[apart] = 0;
            auto value = [&](u32 at) { return from_bits<f64>(~seen[at]); };
            first_sum += value(0) + (apart ? value(1) : 0),
                second_sum += value(2) + (apart ? value(3) : 0);
        }
    }

    // The whole block must call. If it has time to spare, a rehearsal with no effect first brings
    // the formulas and their code to its caches.
    DEVICE void join(bool rehearses) const {
        __shared__ Double slots[SLOTS][MOST_ACROSS];
        const Program& program = ending.program;
        const bool keeps_slots = is_first_in_warp() && column() < program.cols;
#pragma unroll 1
        for (int turns_left = rehearses ? 2 : 1; turns_left > 0; --turns_left) {
            const bool is_real = turns_left == 1;
            Double named[MOST_NAMED / WARPS];
#pragma unroll
            for (u32 at = 0; at < MOST_NAMED / WARPS; ++at)
                named[at] = keeps_slots ? program.load(at * WARPS + threadIdx.x / WARP, column())
                                        : Double{};
            const bool goes_on = keeps_slots && !program.has_stopped(column());
            // Ones keep a rehearsal's divisions off their slow path.
            f64 words[WORDS];
#pragma unroll
            for (f64& word : words) word = is_real ? 0 : 1;
#pragma unroll
            for (u32 word = 0, other = WORDS_PER_SUM; word < WORDS_PER_SUM; ++word, ++other)
                if (is_real && (uses(word) || uses(other)))
                    collect(uses(word) ? word : other, words[word], uses(other) ? other : word,
                            words[other]);
#pragma unroll
            for (u32 at = 0; at < MOST_NAMED / WARPS; ++at)
                if (keeps_slots) slots[at * WARPS + threadIdx.x / WARP][own()] = named[at];

            const auto total = share(words);
            if (threadIdx.x < WARP && goes_on) {
#pragma unroll
                for (u32 word = 0; word < WORDS; ++word) words[word] = uses(word) ? total(word) : 0;
                if (ending.first.kind) slots[ending.first.slot][own()] = ending.first.total(words);
                if (ending.second.kind)
                    slots[ending.second.slot][own()] = ending.second.total(words + WORDS_PER_SUM);
                program.run(&slots[0][own()], MOST_ACROSS);
            }
            __syncthreads();
#pragma unroll
            for (u32 at = 0, slot = threadIdx.x / WARP; at < MOST_NAMED / WARPS;
                 ++at, slot += WARPS)
                if (goes_on && is_real) program.store(slot, column(), slots[slot][own()]);
        }
    }
};
