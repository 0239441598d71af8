// Filling a step's panel where its first try failed, by the same rules as on the CPU.
// Variants: scalar
//
// One block has a front, and all its threads take the same decisions. A candidate's column is
// brought up to date only when it is tried.

#include "panel.cuh"

enum class Verdict { TAKEN, TOO_SMALL, HOPELESS };

DEVICE void swap_values(T& one, T& other) {
    const T kept = one;
    one = other, other = kept;
}

struct Search {
    const Front& front;
    const Panel panel;
    const f64 threshold;
    // The first row and column that is not a pivot's.
    u32 next;

    DEVICE u32 slot() const { return next - panel.start; }

    // Forms a candidate's column, or on the second side its row, so many slots after the pivots'.
    __device__ __noinline__ T* form(u32 side, u32 line, u32 ahead) const {
        __shared__ T factors[PANEL];
        __syncthreads();
        if (threadIdx.x < slot())
            factors[threadIdx.x] = front.mirror(panel.factor(front.other(side), line, threadIdx.x));
        __syncthreads();
        T* formed = panel.column(side, slot() + ahead);
        for (u32 row = next + threadIdx.x; row < front.size; row += BLOCK) {
            T rest = side == 0 ? front.get(row, line) : front.get(line, row);
#pragma unroll 8
            for (u32 at = 0; at < slot(); ++at)
                rest = mul_add(-panel.column(side, at)[row], factors[at], rest);
            formed[row] = rest;
        }
        __syncthreads();
        return formed;
    }

    // The row before `end`, but for two, whose element is the largest to six digits, or else NONE.
    __device__ __noinline__ u32 strongest(const T* column, u32 end, u32 skipped, u32 too) const {
        u64 best = 0;
        for (u32 row = next + threadIdx.x; row < end; row += BLOCK)
            if (row != skipped && row != too)
                best = max(best, u64(u32(__double2hiint(size_of(column[row])))) << 32 | ~row);
        return ~u32(reduce_block(best, [](u64 a, u64 b) { return max(a, b); }));
    }

    DEVICE T peak(const T* column, u32 skipped, u32 too) const {
        const u32 row = strongest(column, front.size, skipped, too);
        return row == NONE ? T{} : column[row];
    }

    // Exchanges two rows, or on the second side two columns. A symmetric front has both exchanged.
    __device__ __noinline__ void exchange_lines(u32 side, u32 one, u32 other) const {
        __syncthreads();
        if (one == other) return;
        for (u32 at = threadIdx.x; at < front.size; at += BLOCK) {
            if (side == 1) swap_values(front.stored(at, one), front.stored(at, other));
            else if (front.sides == 2) swap_values(front.stored(one, at), front.stored(other, at));
            else if (at == one) swap_values(front.stored(one, one), front.stored(other, other));
            else if (at == other) front.stored(one, other) = front.mirror(front.stored(one, other));
            else {
                T &first = front.stored(one, at), &second = front.stored(other, at);
                if ((at < one) != (at < other))
                    first = front.mirror(first), second = front.mirror(second);
                swap_values(first, second);
            }
        }
        if (threadIdx.x < min(slot() + 2, min(PANEL, front.candidates)))
            swap_values(panel.column(side, threadIdx.x)[one],
                        panel.column(side, threadIdx.x)[other]);
        if (threadIdx.x == 0) {
            const u32 name = front.names(side)[one];
            front.names(side)[one] = front.names(side)[other], front.names(side)[other] = name;
        }
        __syncthreads();
    }

    // The pivot is in this row and this column, which is formed.
    DEVICE Verdict take_single(u32 row, u32 column, T pivot) {
        for (u32 side = 0; side < front.sides; ++side) exchange_lines(side, next, column);
        if (row != column) exchange_lines(0, next, row == next ? column : row);
        if (front.sides == 2) form(1, next, 0);
        if (threadIdx.x == 0)
            panel.inverse(slot())[0] = from_real(1) / pivot, panel.inverse(slot())[1] = T{};
        next += 1;
        return Verdict::TAKEN;
    }

    DEVICE Verdict try_general(u32 column, bool puts_off_zeros) {
        const T* elements = form(0, column, 0);
        const T largest = peak(elements, NONE, NONE);
        auto passes = [&](u32 row) {
            return is_usable(elements[row]) &&
                   size_of(elements[row]) >= threshold * size_of(largest);
        };
        const u32 row = passes(column) ? column : strongest(elements, front.candidates, NONE, NONE);
        if (passes(row)) return take_single(row, column, elements[row]);
        return is_usable(largest) || puts_off_zeros ? Verdict::TOO_SMALL : Verdict::HOPELESS;
    }

    DEVICE Verdict try_definite(u32 column) {
        const T pivot = as_pivot(front, form(0, column, 0)[column]);
        return may_be_pivot(front, pivot) ? take_single(column, column, pivot) : Verdict::HOPELESS;
    }

    DEVICE Verdict try_symmetric(u32 column) {
        T* first = form(0, column, 0);
        const T own = as_pivot(front, first[column]), largest = peak(first, column, NONE);
        if (is_usable(own) && size_of(own) >= threshold * size_of(largest))
            return take_single(column, column, own);
        if (!is_usable(largest)) return Verdict::HOPELESS;
        const u32 partner = strongest(first, front.candidates, column, NONE);
        if (partner == NONE || !is_usable(first[partner])) return Verdict::TOO_SMALL;

        // The coupling is the block's measure, so that its determinant stays in range.
        T* second = form(0, partner, 1);
        const f64 unit = 1 / size_of(first[partner]);
        auto measured = [&](c64 value) { return c64{value.re * unit, value.im * unit}; };
        const c64 a = measured(to_c64(own)), b = measured(to_c64(first[partner])),
                  c = measured(to_c64(as_pivot(front, second[partner])));
        const f64 in_first = size_of(peak(first, column, partner)) * unit,
                  in_second = size_of(peak(second, column, partner)) * unit;
        const c64 along = a * c, across = b * measured(to_c64(front.mirror(first[partner])));
        c64 determinant = along + -across;
        if (front.level.pivoting == HERMITIAN) determinant.im = 0;
        const f64 size = size_of(determinant), growth = max(size_of(c) * in_first + in_second,
                                                            in_first + size_of(a) * in_second);
        if (!(size >= threshold * growth && 2 * size >= max(size_of(along), size_of(across)) &&
              isfinite(size)))
            return Verdict::TOO_SMALL;

        exchange_lines(0, next, column);
        exchange_lines(0, next + 1, partner == next ? column : partner);
        if (threadIdx.x == 0) {
            T* inverse = panel.inverse(slot());
            round_into(measured(c / determinant), inverse[0]);
            round_into(measured(-b / determinant), inverse[1]);
            round_into(measured(a / determinant), inverse[2]);
            inverse[3] = first[next + 1] = second[next + 1] = T{};
        }
        next += 2;
        return Verdict::TAKEN;
    }
};

// A block for each front. It ends with a full panel, or with nothing left that would pass.
KERNEL __launch_bounds__(BLOCK)
    choose_pivots(Level level, T* panels, f64 threshold, u64 most_put_off_in_vain) {
    const Front front{level, level.records[blockIdx.x]};
    const Record before = front.record;
    const u32 accepted = min(before.refused, width_to_try(front));
    Search search{front, Panel(front, panels, before.done), threshold, before.done + accepted};
    u32 column = before.cursor, failures = accepted > 0 ? 0 : before.failures;
    u32 culprit = before.culprit;
    // Candidates are tried in a circle, so that one that fails is not tried again at once.
    for (; failures < front.candidates - search.next && search.slot() + 2 <= PANEL; ++column) {
        if (column < search.next || column >= front.candidates || level.pivoting == DEFINITE)
            column = search.next;
        const Verdict verdict =
            level.pivoting == DEFINITE ? search.try_definite(column)
            : level.pivoting == GENERAL
                ? search.try_general(column, front.put_off() < most_put_off_in_vain)
                : search.try_symmetric(column);
        failures = verdict == Verdict::TAKEN      ? 0
                   : verdict == Verdict::HOPELESS ? NONE
                                                  : failures + 1;
        // A root has no parent to leave its candidates to.
        if (failures == NONE || (failures > 0 && failures == front.size - search.next))
            culprit = front.names(0)[column];
    }
    __syncthreads();
    if (threadIdx.x > 0) return;
    Record& after = front.record;
    after.start = before.done, after.done = search.next, after.refused = NONE;
    after.cursor = column, after.failures = failures, after.culprit = culprit;
}
