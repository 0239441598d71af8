// The values of a matrix in slices, and the sums of its rows' products with dense columns.
#pragma once

#include "dense.cuh"
#include "loads.cuh"
#include "slices.cuh"

// A matrix with so few distinct values is read as a byte for each, which names it in a table.
EXPORTED u32 CODES = 256;

struct SliceValues {
    Stored* plain;
    // Null if they are not kept.
    u8* codes;
    // The bits of each code's value, and then a word that has all bits set if every value has a
    // code.
    u64* table;

    DEVICE bool is_coded() const { return codes && __ldg(table + CODES) != 0; }
};

// Sums a slice's rows with some columns at once, and with up to MOST steps' loads in flight
// together.
//
// No load has a condition, since the compiler would wait for each such before it starts the next.
// So padding reads the dense operand's first row, and an odd step is paired with the one after it.
template <u32 COLUMNS, u32 MOST>
struct SliceSums {
    const Slices& slices;
    const SliceValues& values;
    const Slice slice;
    T sums[COLUMNS];

    template <u32 FORM, bool CODED, class Gather>
    DEVICE void add_steps(Gather gather) {
        using Factor = cuda::std::conditional_t<CODED, u8, Stored>;
        using Name = cuda::std::conditional_t<FORM == FAR, u32, u16>;
        using Head = cuda::std::conditional_t<FORM == RUNS, uint2, u32>;
        const u32 lane = threadIdx.x % WARP, *words = slices.words_of(slice);
        const u32* after_heads =
            words + (FORM == NEAR ? slice.lines_of_bases() * WORDS_PER_LINE : 0);
        const void* all_factors = CODED ? (const void*)values.codes : values.plain;
        const Factor* factors = (const Factor*)all_factors + slice.first_value();
        const Name* names = (const Name*)after_heads + lane;
        const Head* heads = (const Head*)words;

        auto take = [&](auto count, bool has_last) {
            constexpr u32 COUNT = decltype(count)::value;
            Factor own_factors[COUNT];
            Name own_names[COUNT];
            Head own_heads[COUNT];
#pragma unroll
            for (u32 turn = 0; turn < COUNT; ++turn) {
                if (FORM != RUNS) own_names[turn] = names[turn * WARP];
                if (FORM != FAR) own_heads[turn] = heads[turn];
                own_factors[turn] = factors[turn * WARP];
            }
            start_loads();
            u32 rows[COUNT];
            bool exists[COUNT];
#pragma unroll
            for (u32 turn = 0; turn < COUNT; ++turn) {
                if constexpr (FORM == RUNS) {
                    exists[turn] = own_heads[turn].y >> lane & 1;
                    rows[turn] = own_heads[turn].x + lane;
                } else {
                    exists[turn] = own_names[turn] != Name(NO_ENTRY);
                    rows[turn] = own_names[turn] + (FORM == NEAR ? own_heads[turn] : 0);
                }
            }
            exists[COUNT - 1] &= has_last;
            factors += COUNT * WARP, names += COUNT * WARP, heads += COUNT;

            Stored decoded[COUNT], gathered[COUNT][COLUMNS];
#pragma unroll
            for (u32 turn = 0; turn < COUNT; ++turn) {
#pragma unroll
                for (u32 at = 0; at < COLUMNS; ++at)
                    gathered[turn][at] = gather(exists[turn] ? rows[turn] : 0, at);
                if constexpr (CODED)
                    decoded[turn] =
                        load_constant((const Stored*)(values.table + own_factors[turn]));
                else decoded[turn] = own_factors[turn];
            }
            start_loads();
#pragma unroll
            for (u32 turn = 0; turn < COUNT; ++turn)
#pragma unroll
                for (u32 at = 0; at < COLUMNS; ++at) {
                    const T more = mul_add(T(decoded[turn]), T(gathered[turn][at]), sums[at]);
                    sums[at] = exists[turn] ? more : sums[at];
                }
        };
        int left = slice.steps;
#pragma unroll 1
        for (; left >= int(MOST) - 1; left -= MOST) take(Count<MOST>(), left >= int(MOST));
        if (MOST > 6 && left > 4) take(Count<6>(), left == 6);
        else if (MOST > 4 && left > 2) take(Count<4>(), left == 4);
        else if (MOST > 2 && left > 0) take(Count<2>(), left == 2);
    }

    template <bool CODED, class Gather>
    DEVICE void add_in_form(Gather gather) {
        if (slice.form == RUNS) add_steps<RUNS, CODED>(gather);
        else if (slice.form == NEAR) add_steps<NEAR, CODED>(gather);
        else add_steps<FAR, CODED>(gather);
    }

    // `gather(row, column)` loads an element of the dense operand. The whole warp must call, and
    // each lane gets its row's sums.
    template <class Gather>
    DEVICE void add(bool is_coded, Gather gather) {
        constexpr bool HAS_CODES = sizeof(Stored) == 4 || sizeof(Stored) == 8;
        if (HAS_CODES && is_coded) add_in_form<HAS_CODES>(gather);
        else add_in_form<false>(gather);
#pragma unroll
        for (T& sum : sums) sum = sum_lanes(sum, 1u << slice.lanes_log2, 1);
    }
};

constexpr u32 STEPS_IN_FLIGHT = 8;
