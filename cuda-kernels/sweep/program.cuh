// The formulas of a sweep, as steps on slots. `src/base/sweep/program.rs` makes them.
#pragma once

#include "loads.cuh"
#include "rounding.cuh"

using Double = cuda::std::conditional_t<IS_COMPLEX, c64, f64>;

constexpr u32 MOST_NAMED = 16, SLOTS = 2 * MOST_NAMED;

enum Operation {
    COPY,
    ADD,
    SUBTRACT,
    MULTIPLY,
    DIVIDE,
    ABS,
    SQRT,
    CONJ,
    HYPOT,
    IF_BELOW,
    STOP_UNLESS_BELOW
};

DEVICE Double as_double(c64 value) {
    Double rounded;
    round_into(value, rounded);
    return rounded;
}

DEVICE f64 magnitude(f64 value) { return fabs(value); }
DEVICE f64 magnitude(c64 value) { return hypot(value.re, value.im); }

struct Program {
    // Row-major. The first row says which columns have stopped.
    c64* registers;
    u64 cols, step_count;
    // A bit for each named slot that holds a constant, as those do that are not in use.
    u64 constants;
    // The row of a register, or the bits of a constant.
    u64 named[16];
    // From the low byte up: the operation, the slot of its result, and those of its four operands.
    u64 steps[24];

    DEVICE bool has_stopped(u64 column) const { return registers[column].re != 0; }

    DEVICE Double load(u32 slot, u64 column) const {
        if (constants >> slot & 1) return as_double({from_bits<f64>(named[slot]), 0});
        return as_double(registers[named[slot] * cols + column]);
    }

    DEVICE void store(u32 slot, u64 column, Double value) const {
        if (!(constants >> slot & 1)) registers[named[slot] * cols + column] = to_c64(value);
    }

    // One column's slots are `apart` elements from each other.
    DEVICE void run(Double* slots, u32 apart) const {
        u64 next = steps[0];
#pragma unroll 1
        for (u32 at = 1; at <= u32(step_count); ++at) {
            const u64 step = next;
            next = steps[min(at, u32(step_count) - 1)];
            auto slot = [&](u32 byte) -> Double& { return slots[u8(step >> 8 * byte) * apart]; };
            const Double a = slot(2), b = slot(3), c = slot(4), d = slot(5);
            const bool is_below = real_part(a) < real_part(b);
            const u8 operation = u8(step);
            // The cheap operations are all worked out, which takes less time than a branch.
            Double result = operation == ADD        ? a + b
                            : operation == SUBTRACT ? a + -b
                            : operation == MULTIPLY ? a * b
                            : operation == CONJ     ? conjugate(a)
                            : operation == IF_BELOW ? (is_below ? c : d)
                            : operation == COPY     ? a
                                                    : (is_below || !is_zero(d) ? d : c);
            if (operation == DIVIDE) result = a / b;
            else if (operation == ABS) result = as_double({magnitude(a), 0});
            else if (operation == SQRT) result = as_double({sqrt(real_part(a)), 0});
            else if (operation == HYPOT) result = as_double({hypot(magnitude(a), magnitude(b)), 0});
            slot(1) = result;
        }
    }
};
