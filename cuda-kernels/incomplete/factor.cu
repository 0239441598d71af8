// Incomplete factorisations, in one launch. Row i takes a step for each of its entries k < i, in
// order:
//
//   LU:        L[i, k] ← A[i, k] / U[k, k], and A[i, j] ← A[i, j] − L[i, k]·U[k, j] for its j > k
//   Cholesky:  L[i, k] ← (A[i, k] − Σ L[i, j]·conj(L[k, j])) / L[k, k] over its j < k
//
// Variants: scalar width
//
// Warps take the tasks of the lower triangle's schedule in order, and wait for the values that they
// need. A task's rows do not depend on each other, and each has a group of lanes.

#include "matrix.cuh"
#include "tasks.cuh"
#include "unknowns.cuh"

EXPORTED u32 WARPS = 4;
// More would spill registers, which costs more than the warps gain.
constexpr u32 RESIDENT_BLOCKS = sizeof(T) + sizeof(Column) <= 12 ? 5 : 3;
// Entries of a task's rows that fit shared memory. Only a task of one row can have more.
EXPORTED u32 ROOM = 256;

struct Elimination {
    // Zero-based.
    Pattern a;
    const T* values;
    Indices tasks;
    u64 task_count;
    Indices slot_offsets;
    const Column* slot_columns;
    Indices diagonals;
    Coefficient shift;
    // Every bit is set at first.
    T* factors;
    // A place for each entry, if some row does not fit the room.
    T* spilled;
    // Zero at first, and in the end.
    u64* tickets;
};

// A value of an earlier row that is wanted. One that is not counts as known.
struct Awaited {
    T* address;
    Unknown seen;

    static DEVICE Awaited at(T* address, bool is_wanted) {
        return {address, is_wanted ? Unknown::look(address) : Unknown{}};
    }

    DEVICE void look_again() {
        if (!seen.is_known()) seen = Unknown::look(address);
    }
};

// An entry of an earlier row, and the place of its column in the row in hand, or NO_COLUMN.
struct Match {
    Column place;
    Awaited value;
};

// One row, and the `size` lanes that work on it. The whole warp must call `eliminate`; lanes
// without a row have one of no length.
//
// A step pairs some entries of an earlier row with some places of this one. It walks one of the two
// lists, of which each lane takes WIDTH items at a time, and searches the other. The first items of
// AHEAD steps are matched together, before any value is waited for.
template <bool CHOLESKY, u32 AHEAD, u32 WIDTH>
struct Row {
    const Elimination& call;
    const u32 size, lane;
    const u64 start;
    const Column length, before;
    // In shared memory, if the row fits.
    const Column* columns;
    T* sums;

    DEVICE Range own(Column step) const {
        return CHOLESKY ? Range{0, step} : Range{step + u64(1), length};
    }

    // Searching global memory costs more, so it must save rounds.
    DEVICE bool walks_own(Column step, Range others) const {
        const u64 round = size * WIDTH, places = own(step).length();
        return others.length() > round && (others.length() > 8 * places || places <= round);
    }

    DEVICE Match match_place(Range others, u64 place, bool exists) const {
        const u64 entry = exists ? call.a.lower_bound(others, columns[place]) : others.end;
        const bool is_found = entry < others.end && call.a.column(entry) == columns[place];
        return {is_found ? Column(place) : NO_COLUMN, Awaited::at(call.factors + entry, is_found)};
    }

    // Matches a round of items of each of some steps. Searches in step hide each other's latency.
    template <u32 STEPS>
    DEVICE void match(Column first_step, const Range (&others)[STEPS], u64 first_item,
                      Match (&matches)[STEPS * WIDTH]) const {
        Column wanted[STEPS * WIDTH], places[STEPS * WIDTH] = {};
        auto item = [&](u32 at) { return first_item + at % WIDTH * size + lane; };
#pragma unroll
        for (u32 at = 0; at < STEPS * WIDTH; ++at) {
            const Range entries = others[at / WIDTH];
            wanted[at] =
                item(at) < entries.length() ? call.a.column(entries.start + item(at)) : NO_COLUMN;
        }
        for (Column span = length; span > 1; span -= span / 2)
#pragma unroll
            for (u32 at = 0; at < STEPS * WIDTH; ++at)
                if (columns[places[at] + span / 2] <= wanted[at]) places[at] += span / 2;
#pragma unroll
        for (u32 at = 0; at < STEPS * WIDTH; ++at) {
            const Range entries = others[at / WIDTH], mine = own(first_step + at / WIDTH);
            const bool is_found = wanted[at] != NO_COLUMN && columns[places[at]] == wanted[at];
            matches[at] =
                walks_own(first_step + at / WIDTH, entries)
                    ? match_place(entries, mine.start + item(at), item(at) < mine.length())
                    : Match{is_found ? places[at] : NO_COLUMN,
                            Awaited::at(call.factors + entries.start + item(at), is_found)};
        }
    }

    // Finishes a step, given its pivot and its first round of matches. Returns L's entry.
    DEVICE T take_step(bool exists, Column step, Range others, T pivot,
                       const Match* first_round) const {
        __syncwarp();
        T factor{};
        if (exists && (!CHOLESKY || lane == 0)) factor = CHOLESKY ? sums[step] : sums[step] / pivot;
        auto use = [&](const Match& match) {
            if (match.place == NO_COLUMN) return;
            T& sum = sums[match.place];
            if (CHOLESKY) factor = mul_add(-sum, conjugate(match.value.seen.value()), factor);
            else sum = mul_add(-factor, match.value.seen.value(), sum);
        };
#pragma unroll
        for (u32 at = 0; at < WIDTH; ++at) use(first_round[at]);
        const u64 items = walks_own(step, others) ? own(step).length() : others.length();
#pragma unroll 1
        for (u64 item = size * WIDTH; item < items; item += size * WIDTH) {
            Match round[WIDTH];
            match<1>(step, {others}, item, round);
#pragma unroll
            for (Match& match : round) {
                while (!match.value.seen.is_known()) match.value.look_again();
                use(match);
            }
        }
        if (CHOLESKY) factor = sum_lanes(factor, size, 1) / (exists ? pivot : from_real(1));
        if (exists && lane == 0) {
            if (CHOLESKY) sums[step] = factor;
            Unknown::publish(call.factors + start + step, factor);
        }
        return factor;
    }

    // Takes the AHEAD steps before the last `left`, as far as they exist. Adds to the `squares` of
    // L.
    DEVICE void take_steps(Column left, T& squares) const {
        const Column first = before - left - AHEAD;
        auto is_step = [&](u32 turn) { return before >= u64(left) + AHEAD - turn; };
        Range others[AHEAD];
        Awaited pivots[AHEAD];
#pragma unroll
        for (u32 turn = 0; turn < AHEAD; ++turn) {
            const u64 earlier = is_step(turn) ? columns[first + turn] : 0;
            const u64 diagonal = call.diagonals[earlier], far = call.a.offsets[earlier + !CHOLESKY];
            // A missing diagonal's code is beyond every entry. The row is lost then, and waits for
            // nothing.
            const bool has_pivot = is_step(turn) && diagonal < call.a.nnz;
            others[turn] = !has_pivot ? Range{0, 0}
                           : CHOLESKY ? Range{far, diagonal}
                                      : Range{diagonal + 1, far};
            pivots[turn] = Awaited::at(call.factors + diagonal, has_pivot);
        }
        Match matches[AHEAD * WIDTH];
        match(first, others, 0, matches);

#pragma unroll
        for (u32 turn = 0; turn < AHEAD; ++turn) {
            if (!__any_sync(ALL_LANES, is_step(turn))) continue;
            for (;;) {
                bool is_ready = pivots[turn].seen.is_known();
#pragma unroll
                for (u32 at = 0; at < WIDTH; ++at)
                    is_ready &= matches[turn * WIDTH + at].value.seen.is_known();
                if (__all_sync(ALL_LANES, is_ready)) break;
#pragma unroll
                for (u32 later = turn; later < AHEAD; ++later) pivots[later].look_again();
#pragma unroll
                for (u32 later = turn * WIDTH; later < AHEAD * WIDTH; ++later)
                    matches[later].value.look_again();
            }
            const T factor = take_step(is_step(turn), first + turn, others[turn],
                                       pivots[turn].seen.value(), matches + turn * WIDTH);
            if (CHOLESKY) squares = mul_add(factor, conjugate(factor), squares);
        }
    }

    DEVICE void eliminate(Column number) const {
        for (Column at = lane; at < length; at += size) {
            const T value = call.values[start + at];
            sums[at] = at == before && columns[at] == number ? value + call.shift.get() : value;
        }
        __syncwarp();
        // The last steps are the likeliest to wait, so they must not be parted.
        const Column most =
            reduce_lanes(before, WARP / size, size, [](Column a, Column b) { return max(a, b); });
        T squares{};
        for (Column batches = Column(divide_up(most, AHEAD)); batches-- > 0;)
            take_steps(batches * AHEAD, squares);
        __syncwarp();
        for (Column at = before + lane; at < length; at += size) {
            const Real rest = real_part(sums[at]) - real_part(squares);
            Unknown::publish(call.factors + start + at,
                             CHOLESKY ? from_real(rest > 0 ? sqrt(rest) : 0) : sums[at]);
        }
    }
};

// There must be a warp for each task.
template <bool CHOLESKY>
DEVICE void factorize(const Elimination& call) {
    __shared__ Column staged_columns[WARPS * ROOM];
    __shared__ T staged_sums[WARPS * ROOM];
    const u64 ticket = take_ticket(call.tickets), task = ticket * WARPS + threadIdx.x / WARP;
    if (ticket + 1 == gridDim.x && threadIdx.x == 0) *call.tickets = 0;
    if (task >= call.task_count) return;

    // A lane for each of the task's rows finds it, and hands it to its group.
    const u64 first_slot = call.tasks[task], count = call.tasks[task + 1] - first_slot;
    const u64 slot = first_slot + min(u64(threadIdx.x % WARP), count - 1),
              slot_end = call.slot_offsets[slot + 1];
    const Column some_before = Column(slot_end - call.slot_offsets[slot] - 1),
                 some_row = call.slot_columns[slot_end - 1];
    const Range some_entries = call.a.row(some_row);
    const u32 own_class = factor_class(some_before, some_entries.length());
    const u32 size = 1u << factor_lanes_log2(own_class);
    const u32 group = threadIdx.x % WARP / size, lane = threadIdx.x % size;
    const Warp warp;
    const Column number = warp.broadcast(some_row, group),
                 before = warp.broadcast(some_before, group) * (group < count);
    const Column length = warp.broadcast(Column(some_entries.length()), group) * (group < count);
    const u64 start = warp.broadcast(some_entries.start, group);

    const bool fits = length <= ROOM;
    const u32 room = (threadIdx.x - lane) * (ROOM / WARP);
    for (u32 at = lane; at < length && fits; at += size)
        staged_columns[room + at] = call.a.column(start + at);
    if (own_class < LENGTH_CLASSES - 1)
        return Row<CHOLESKY, 3, 1>{
            call, size, lane, start, length, before, staged_columns + room, staged_sums + room}
            .eliminate(number);
    const Column* columns = fits ? staged_columns + room : call.a.columns + start;
    T* sums = fits ? staged_sums + room : call.spilled + start;
    Row<CHOLESKY, 2, 2>{call, WARP, lane, start, length, before, columns, sums}.eliminate(number);
}

KERNEL __launch_bounds__(WARPS* WARP, RESIDENT_BLOCKS) factorize_lu(Elimination call) {
    factorize<false>(call);
}

// A must be a lower triangle.
KERNEL __launch_bounds__(WARPS* WARP, RESIDENT_BLOCKS) factorize_cholesky(Elimination call) {
    factorize<true>(call);
}
