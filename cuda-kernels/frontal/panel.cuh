// The pivots of one step. Their columns are formed beside the front, which stays as it is until the
// update. So a try that fails has nothing to undo.
#pragma once

#include "front.cuh"

struct Panel {
    const Front& front;
    T* const elements;
    // The first of the pivots.
    const u32 start;

    DEVICE Panel(const Front& front, T* panels, u32 start)
        : front(front), elements(panels + front.record.panel), start(start) {}

    // A column of L·D, or on the second side a row of D·U.
    DEVICE T* column(u32 side, u32 slot) const {
        return elements + u64(side * min(PANEL, front.candidates) + slot) * front.size;
    }

    // An element of the diagonal of D⁻¹, and the one below it.
    DEVICE T* inverse(u32 slot) const { return front.inverses + 2 * (start + slot); }

    // An element of L, or of the transpose of U.
    DEVICE T factor(u32 side, u32 row, u32 slot) const {
        const T own = column(side, slot)[row] * inverse(slot)[0];
        if (front.level.pivoting == DEFINITE || front.sides == 2) return own;
        const T below = inverse(slot)[1], above = slot > 0 ? inverse(slot - 1)[1] : T{};
        if (!is_zero(below)) return mul_add(column(0, slot + 1)[row], below, own);
        if (!is_zero(above)) return mul_add(column(0, slot - 1)[row], front.mirror(above), own);
        return own;
    }
};

// Within √2 of the absolute value, and cheaper.
template <class Value>
DEVICE f64 size_of(Value value) {
    const c64 parts = to_c64(value);
    return IS_COMPLEX ? fabs(parts.re) + fabs(parts.im) : fabs(parts.re);
}

DEVICE bool is_usable(T value) { return is_normal(Real(size_of(value))); }

// Rounding leaves a Hermitian diagonal with imaginary parts, which are dropped.
DEVICE T as_pivot(const Front& front, T diagonal) {
    return front.level.pivoting <= HERMITIAN ? from_real(real_part(diagonal)) : diagonal;
}

DEVICE bool may_be_pivot(const Front& front, T pivot) {
    return is_usable(pivot) && (front.level.pivoting != DEFINITE || real_part(pivot) > 0);
}

// How many of the diagonal's next elements a step tries as they are.
DEVICE u32 width_to_try(const Front& front) {
    const u32 open = front.candidates - front.record.done;
    return front.record.failures >= open ? 0 : min(open, PANEL);
}
