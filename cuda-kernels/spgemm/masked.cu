// α·A·B on the entries of a mask. Each is a row of A times a column of B, found by searching the
// longer of the two for the entries of the shorter.
// Variants: scalar width

#include "matrix.cuh"
#include "scalar.cuh"

struct Masked {
    Coefficient alpha;
    Pattern a;
    const T* a_values;
    // B's transpose, and the position of each of its entries among B's values.
    Pattern b;
    Indices b_sources;
    const T* b_values;
    Pattern mask;
    T* values;
    u32* marks;
};

struct Sum {
    T value;
    bool has_term;
};

// Takes every `step`th entry of the shorter list, from `first` on.
DEVICE Sum dot(const Masked& call, u64 row, u64 column, u32 first, u32 step) {
    const Range left = call.a.row(row), right = call.b.row(column);
    const bool walks_a = left.length() <= right.length();
    const Pattern &walked = walks_a ? call.a : call.b, &searched = walks_a ? call.b : call.a;
    const Range shorter = walks_a ? left : right;
    const T alpha = call.alpha.get();
    Range rest = walks_a ? right : left;
    Sum sum{};
    for (u64 entry = shorter.start + first; entry < shorter.end; entry += step) {
        const Column inner = walked.column(entry);
        rest.start = searched.lower_bound(rest, inner);
        if (rest.start == rest.end) break;
        if (searched.column(rest.start) != inner) continue;
        const T factor = scale(alpha, call.a_values[walks_a ? entry : rest.start]);
        sum = {
            mul_add(factor, call.b_values[call.b_sources[walks_a ? rest.start : entry]], sum.value),
            true};
    }
    return sum;
}

KERNEL multiply_masked(Masked call) {
    for_each_entry(
        call.mask.offsets, call.mask.rows, call.mask.nnz, [&](bool exists, u64 row, u64 entry) {
            const u64 column = exists ? call.mask.column(entry) : 0;
            // Two long lists get the whole warp.
            const bool is_long =
                exists && min(call.a.row(row).length(), call.b.row(column).length()) > WARP;
            Sum sum = exists && !is_long ? dot(call, row, column, 0, 1) : Sum{};
            Warp warp;
            for (u32 owners = warp.vote(is_long); owners; owners &= owners - 1) {
                const u32 owner = __ffs(owners) - 1;
                const Sum part = dot(call, warp.broadcast(row, owner),
                                     warp.broadcast(column, owner), warp.lane, WARP);
                const Sum whole{sum_lanes(part.value, WARP, 1), warp.vote(part.has_term) != 0};
                if (warp.lane == owner) sum = whole;
            }
            if (exists) call.values[entry] = sum.value, call.marks[entry] = sum.has_term;
        });
}
