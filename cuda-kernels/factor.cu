// Incomplete factorisation, in one launch: for each k < i in order, l ← A[i, k] / U[k, k], and then
// A[i, j] ← A[i, j] − l·U[k, j] wherever row i has an entry.
// Variants: scalar width
//
// Blocks take the tasks of the lower triangle's schedule in order, and wait for the entries of U that
// they need. A task's rows do not depend on each other, and each has a group of lanes.

#include "matrix.cuh"
#include "tasks.cuh"
#include "unknowns.cuh"

constexpr u32 THREADS = 4 * WARP;
// Entries of a task's rows that fit shared memory.
constexpr u32 ROOM = 512;
// Earlier rows that are looked up together, before any is waited for.
constexpr u32 AHEAD = 4;

struct Elimination {
    // Zero-based.
    Pattern a;
    const T* values;
    Indices tasks, slot_offsets;
    const Column* slot_columns;
    Indices diagonals;
    Coefficient shift;
    u64 shares_pivots;
    // Every bit is set at first.
    T* factors;
    // A place for each entry, if some row does not fit its share of the room.
    T* spilled;
    // Zero at first, and in the end.
    u64* tickets;
};

DEVICE T wait_for(T* address) {
    Unknown seen = Unknown::look(address);
    while (!seen.is_known()) seen = Unknown::look(address);
    return seen.value();
}

// One row, and the `size` lanes that work on it. They must all make each call.
struct Row {
    const Elimination& call;
    const u32 size, lane, members;
    const Range entries;
    const Column length, before;
    // Copies, if the row fits shared memory.
    const Column* columns;
    T* sums;

    // Where a column is among those from `first` on, or `length`.
    DEVICE Column place_of(Column wanted, Column first) const {
        const Column at = partition_point(first, length, [&](Column at) { return columns[at] < wanted; });
        return at < length && columns[at] == wanted ? at : length;
    }

    // Subtracts a multiple of some `upper` entries of an earlier row from the places after `step`.
    DEVICE void subtract(T factor, Range upper, Column step) const {
        auto at = [&](Column place, u64 entry) {
            sums[place] = mul_add(-factor, wait_for(call.factors + entry), sums[place]);
        };
        if (upper.length() <= 4 * u64(length - step)) {
            for (u64 entry = upper.start + lane; entry < upper.end; entry += size)
                if (const Column place = place_of(call.a.column(entry), step + 1); place < length) at(place, entry);
            return;
        }
        for (Column place = step + 1 + lane; place < length; place += size) {
            const u64 entry = call.a.lower_bound(upper, columns[place]);
            if (entry < upper.end && call.a.column(entry) == columns[place]) at(place, entry);
        }
    }

    // Each lane fetches the pivot and one more entry of each of the next few earlier rows.
    DEVICE void eliminate_from(Column first) const {
        Range earlier[AHEAD];
        Column places[AHEAD];
#pragma unroll
        for (u32 turn = 0; turn < AHEAD; ++turn) {
            const u64 row = columns[min(first + turn, before - 1)];
            // A missing diagonal's code is beyond every entry, which leaves the range empty.
            earlier[turn] = {call.diagonals[row], first + turn < before ? call.a.offsets[row + 1] : 0};
        }
#pragma unroll
        for (u32 turn = 0; turn < AHEAD; ++turn) {
            const u64 entry = earlier[turn].start + 1 + lane;
            places[turn] = entry < earlier[turn].end ? call.a.column(entry) : NO_COLUMN;
        }
        Unknown pivots[AHEAD] = {}, uppers[AHEAD] = {};
#pragma unroll
        for (u32 turn = 0; turn < AHEAD; ++turn) {
            places[turn] = places[turn] == NO_COLUMN ? length : place_of(places[turn], first + turn + 1);
            if (earlier[turn].start < earlier[turn].end) pivots[turn].words[0] = Unknown::PENDING;
            if (places[turn] < length) uppers[turn].words[0] = Unknown::PENDING;
        }

#pragma unroll
        for (u32 turn = 0; turn < AHEAD; ++turn) {
            while (!pivots[turn].is_known() || !uppers[turn].is_known()) {
#pragma unroll
                for (u32 later = turn; later < AHEAD; ++later) {
                    T* pivot = call.factors + earlier[later].start;
                    if (!pivots[later].is_known()) pivots[later] = Unknown::look(pivot);
                    if (!uppers[later].is_known()) uppers[later] = Unknown::look(pivot + 1 + lane);
                }
            }
            if (earlier[turn].start >= earlier[turn].end) continue;
            __syncwarp(members);
            const T factor = sums[first + turn] / pivots[turn].value();
            if (places[turn] < length)
                sums[places[turn]] = mul_add(-factor, uppers[turn].value(), sums[places[turn]]);
            if (lane == 0) call.factors[entries.start + first + turn] = factor;
            if (const Range rest{earlier[turn].start + 1 + size, earlier[turn].end}; rest.start < rest.end)
                subtract(factor, rest, first + turn);
        }
    }

    DEVICE void eliminate(Column number) const {
        for (Column at = lane; at < length; at += size) {
            const T value = call.values[entries.start + at];
            sums[at] = at == before && columns[at] == number ? value + call.shift.get() : value;
        }
        __syncwarp(members);
        for (Column first = 0; first < before; first += AHEAD) eliminate_from(first);
        __syncwarp(members);
        for (Column at = before + lane; at < length; at += size) {
            T value = sums[at];
            if (call.shares_pivots) {
                const auto pivot = real_part(sums[before]);
                const T root{pivot < 0 ? 0 : sqrt(pivot)};
                value = at == before ? root : value / root;
            }
            Unknown::publish(call.factors + entries.start + at, value);
        }
    }
};

// There must be a block for each task.
KERNEL __launch_bounds__(THREADS) eliminate_rows(Elimination call) {
    __shared__ Column staged_columns[ROOM];
    __shared__ T staged_sums[ROOM];
    const u64 task = take_ticket(call.tickets), first_slot = call.tasks[task];
    if (task + 1 == gridDim.x && threadIdx.x == 0) *call.tickets = 0;
    auto entries_before = [&](u64 slot) { return call.slot_offsets[slot + 1] - call.slot_offsets[slot] - 1; };
    // A solve has one warp for the task, so there are four times its lanes here.
    const u32 solve_log2 = lanes_log2(length_class(entries_before(first_slot)));
    const u32 size = min(WARP, 4u << solve_log2), room = ROOM / WARP << solve_log2;
    const u32 group = threadIdx.x / size, lane = threadIdx.x % size;
    const u64 slot = first_slot + group;
    if (slot >= call.tasks[task + 1]) return;

    const Column number = call.slot_columns[call.slot_offsets[slot + 1] - 1];
    const Range entries = call.a.row(number);
    const u32 members = ALL_LANES >> (WARP - size) << (threadIdx.x % WARP - lane);
    auto eliminate = [&](const Column* columns, T* sums) {
        Row{call, size, lane, members, entries, Column(entries.length()), Column(entries_before(slot)), columns, sums}.eliminate(number);
    };
    if (entries.length() > room) return eliminate(call.a.columns + entries.start, call.spilled + entries.start);
    for (u32 at = lane; at < entries.length(); at += size)
        staged_columns[group * room + at] = call.a.column(entries.start + at);
    eliminate(staged_columns + group * room, staged_sums + group * room);
}
