// Sparse × dense where the best term wins, as `src/ops/reduce/contract.rs` defines it.
// Variants: scalar width

#include "dense.cuh"
#include "matrix.cuh"

EXPORTED u32 PRODUCT_TERM = 0, SUM_TERM = 1, BOTH_TERM = 2;

// A term times the sign, so that the largest is the best, and its column of A or minus one.
struct Bid {
    Real term;
    i64 column;
};

DEVICE Bid exchange(Bid bid, u32 distance) {
    return {exchange(bid.term, distance), exchange(bid.column, distance)};
}

DEVICE Bid better(Bid a, Bid b) {
    auto beats = [](Real x, Real y) { return x > y || (isnan(x) && !isnan(y)); };
    return beats(b.term, a.term) || (!beats(a.term, b.term) && b.column < a.column) ? b : a;
}

// A group of lanes takes each element of C. `winners` may be null.
KERNEL contest(Pattern a, const T* values, u64 kind, i64 sign, Grid b, Grid c, u64 cols, u64 lanes,
               i64* winners) {
    const u64 element = global_thread() / lanes, lane = threadIdx.x % lanes;
    const u64 row = element / cols, side = element % cols;
    const Range entries = row < a.rows ? a.row(row) : Range{0, 0};
    Bid best{kind == BOTH_TERM ? Real(0) : Real(-INFINITY), -1};
    if (kind == PRODUCT_TERM && entries.length()) best.column = a.column(entries.start);
    else if (kind == PRODUCT_TERM) best.term = Real(sign) * 0;

    for (u64 entry = entries.start + lane; entry < entries.end; entry += lanes) {
        const u64 column = a.column(entry);
        const Real x = real_part(values[entry]), y = real_part(*b.at(column, side));
        const Real term = kind == PRODUCT_TERM ? x * y
                          : kind == SUM_TERM   ? x + y
                                               : x != 0 && y != 0;
        best = better(best, {Real(sign) * term, i64(column)});
    }
    best = reduce_lanes(best, u32(lanes), 1, better);
    if (row >= a.rows || lane > 0) return;
    *c.at(row, side) = from_real(Real(sign) * best.term);
    if (winners) winners[element] = best.column;
}
