// Incomplete factorisations. The main launch finds, for every entry,
//
//   S[i, j] = A[i, j] − Σ S[i, k] / S[k, k] · S[k, j]   over the k before both i and j,
//
// where for Cholesky S[k, j] is conj(S[j, k]). The last divides the lower triangle by its pivots.
//
// Variants: scalar width
//
// No entry waits for a division by its own pivot, so each level costs one hand-over between warps.
// The entries of a long row are shared among many warps, like all others.

#include "crossings.cuh"
#include "unknowns.cuh"

struct Elimination {
    // Zero-based, with its whole diagonal.
    Pattern a;
    const T* values;
    Indices diagonals;
    Coefficient shift;
    u64 is_cholesky;
    // The rows in each column, and where those entries are in A. Cholesky's has A's own rows.
    const Column* transposed_columns;
    Indices transposed_entries;
    // The entry in each slot.
    Indices entries;
    Crossings crossings;
    Indices tasks, gates;
    u64 task_count;
    // A counter with every bit set at first, and S.
    u64* tickets;
    T* sums;
};

// The place of each wanted item in a sorted list, or of another if it is not there. Searches in
// step hide each other's latency.
DEVICE void search(const Column* list, Column length, const Column (&wanted)[ITEMS],
                   Column (&places)[ITEMS]) {
#pragma unroll
    for (Column& place : places) place = 0;
    for (Column span = length; span > 1; span -= span / 2)
#pragma unroll
        for (u32 at = 0; at < ITEMS; ++at)
            if (__ldg(list + places[at] + span / 2) <= wanted[at]) places[at] += span / 2;
}

// This lane's share of an entry's terms, negated. It walks the shorter list, and searches the
// other.
DEVICE T subtract_terms(const Elimination& call, Crossing own, u32 lane, u32 lanes, T* gate) {
    const bool walks_row = own.in_row.length() <= own.in_column.length();
    const Column *in_row = call.a.columns + own.in_row.start,
                 *in_column = call.transposed_columns + own.in_column.start;
    const Column *walked = walks_row ? in_row : in_column,
                 *searched = walks_row ? in_column : in_row;
    const Column shorter = Column(min(own.in_row.length(), own.in_column.length())),
                 longer = Column(max(own.in_row.length(), own.in_column.length()));

    T rest = -T{};
    for (Column first = lane; first < shorter; first += ITEMS * lanes) {
        Column items[ITEMS], wanted[ITEMS], places[ITEMS];
        // The two lists of a diagonal entry are often the same.
        bool are_in_place = shorter == longer;
#pragma unroll
        for (u32 at = 0; at < ITEMS; ++at) {
            places[at] = items[at] = min(first + at * lanes, shorter - 1);
            wanted[at] = __ldg(walked + items[at]);
            if (shorter == longer) are_in_place &= __ldg(searched + items[at]) == wanted[at];
        }
        if (!are_in_place) search(searched, longer, wanted, places);

        // Each term's element of the row, its pivot, and its element of the column.
        T* addresses[3 * ITEMS];
        u32 needed = 0;
#pragma unroll
        for (u32 at = 0; at < ITEMS; ++at) {
            if (first + at * lanes < shorter && __ldg(searched + places[at]) == wanted[at])
                needed |= 7u << 3 * at;
            const u64 transposed = own.in_column.start + (walks_row ? places[at] : items[at]);
            addresses[3 * at] = call.sums + own.in_row.start + (walks_row ? items[at] : places[at]);
            addresses[3 * at + 1] = call.sums + call.diagonals.at_once(wanted[at]);
            addresses[3 * at + 2] =
                call.sums +
                (call.is_cholesky ? transposed : call.transposed_entries.at_once(transposed));
        }
        if (!needed) continue;
        if (gate) doze_until(gate);
        gate = nullptr;
        Unknown seen[3 * ITEMS];
        await_unknowns(addresses, needed, seen);
#pragma unroll
        for (u32 at = 0; at < ITEMS; ++at) {
            if (!(needed >> 3 * at & 1)) continue;
            const T upper = seen[3 * at + 2].value();
            rest = mul_add(-(seen[3 * at].value() / seen[3 * at + 1].value()),
                           call.is_cholesky ? conjugate(upper) : upper, rest);
        }
    }
    return rest;
}

// The whole warp must call.
DEVICE void eliminate_task(const Elimination& call, u64 task) {
    const u64 first_slot = call.tasks.at_once(task), end_slot = call.tasks.at_once(task + 1);
    const u64 gate = call.gates.at_once(task);
    const u32 lanes_log2 = call.crossings[first_slot].lanes_log2(), lanes = 1u << lanes_log2;
    const u64 slot = first_slot + (threadIdx.x % WARP >> lanes_log2);
    const u32 lane = threadIdx.x & (lanes - 1);
    const bool inside = slot < end_slot, finishes = inside && lane == 0;
    const u64 entry = call.entries.at_once(min(slot, end_slot - 1));
    const Crossing own = call.crossings[min(slot, end_slot - 1)];
    const T value = call.values[entry];
    const bool is_pivot = call.diagonals.at_once(call.a.column(entry)) == entry;

    T* awaited = gate == from_lane(entry, 0) ? nullptr : call.sums + gate;
    T rest = sum_lanes(inside ? subtract_terms(call, own, lane, lanes, awaited) : T{}, lanes, 1);
    if (!finishes) return;
    rest = (is_pivot ? value + call.shift.get() : value) + rest;
    if (is_pivot && call.is_cholesky) rest = from_real(real_part(rest));
    Unknown::publish(call.sums + entry, rest);
}

// Sets every bit of the counter, and of the sums that are not given.
KERNEL start_sums(Elimination call, const bool* is_given) {
    const u64 entry = global_thread();
    if (entry == 0) *call.tickets = ~0ull;
    if (entry >= call.a.nnz) return;
    const T value = call.values[entry];
    if (is_given[entry]) Unknown::publish(call.sums + entry, value);
    else call.sums[entry] = Unknown::pending().value();
}

// Any grid serves: blocks take tickets until none is left.
KERNEL eliminate_entries(Elimination call) {
    const u32 warps = blockDim.x / WARP;
    for (u64 first; (first = (take_ticket(call.tickets) + 1) * warps) < call.task_count;)
        if (const u64 task = first + threadIdx.x / WARP; task < call.task_count)
            eliminate_task(call, task);
}

// Cholesky's pivot becomes zero if it is not positive.
KERNEL divide_by_pivots(Elimination call, T* factors) {
    const u64 entry = global_thread();
    if (entry >= call.a.nnz) return;
    // A column's entries below the diagonal are stored after its pivot.
    const u64 diagonal = call.diagonals[call.a.column(entry)];
    T pivot = call.sums[diagonal];
    if (call.is_cholesky) pivot = from_real(real_part(pivot) > 0 ? sqrt(real_part(pivot)) : 0);
    const T sum = call.sums[entry];
    factors[entry] = entry > diagonal ? sum / pivot : entry == diagonal ? pivot : sum;
}
