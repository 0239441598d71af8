// Cutting a pattern into slices.
// Variants: width

#include "matrix.cuh"
#include "slices.cuh"

// A row's key is, from the high bits down, its class, its window of rows, and the steps that it
// lacks. So sorting by key brings rows of one length together, and keeps them near their
// neighbours.
EXPORTED u32 STEP_BITS = 7, WINDOW_BITS = 12;

// Class 0 is cut into pieces. The others have 32, 16, … 1 lanes for a row.
EXPORTED u32 CLASSES = 7;

struct Slicing {
    Pattern a;
    // The most steps that a lane takes, and where a key's class starts.
    u64 most_steps, class_shift;
    // In order. Without them, every row is in the class of the `longest`.
    const u32* keys;
    u64 longest;

    DEVICE u32 class_of(u64 length) const {
        const u64 lanes = divide_up(length, most_steps);
        return lanes > WARP ? 0 : __clz(next_power_of_two(u32(lanes))) - __clz(2 * WARP);
    }

    DEVICE u32 class_in(u64 slot) const {
        return keys ? keys[slot] >> class_shift : class_of(longest);
    }

    DEVICE u64 first_slot_of(u32 wanted) const {
        if (!keys) return wanted <= class_in(0) ? 0 : a.rows;
        return partition_point(0ull, a.rows, [&](u64 slot) { return class_in(slot) < wanted; });
    }
};

DEVICE u32 lanes_log2_of(u32 row_class) { return min(CLASSES - 1 - row_class, 5u); }

KERNEL key_rows(Slicing slicing, u32* keys) {
    const u64 row = global_thread();
    if (row >= slicing.a.rows) return;
    const u64 length = slicing.a.row(row).length();
    const u32 own = slicing.class_of(length);
    const u64 steps = min(divide_up(length, 1u << lanes_log2_of(own)), slicing.most_steps);
    keys[row] = u32(own << slicing.class_shift | row >> WINDOW_BITS << STEP_BITS |
                    (slicing.most_steps - steps));
}

// Counts the slices that start in each slot.
KERNEL count_slices(Slicing slicing, const u32* order, u32* counts) {
    const u64 slot = global_thread();
    if (slot >= slicing.a.rows) return;
    const u32 own = slicing.class_in(slot);
    counts[slot] = own == 0
                       ? divide_up(slicing.a.row(order[slot]).length(), slicing.most_steps * WARP)
                       : (slot - slicing.first_slot_of(own)) % (WARP >> lanes_log2_of(own)) == 0;
}

DEVICE u32 least_in_warp(u32 value) { return reduce_lanes(value, WARP, 1, cub::Min()); }

// A lane's way through its entries of a slice. The whole warp must take each step.
struct Walk {
    const Pattern& a;
    const u32 stride;
    u64 entry, end;

    DEVICE Walk(const Pattern& a, const Slices& slices, Slice slice, u64 number)
        : a(a), stride(1u << slice.lanes_log2) {
        slices.find_entries(a.offsets, slice, number, entry, end);
    }

    DEVICE bool goes_on() const { return __any_sync(ALL_LANES, entry < end); }

    DEVICE u32 take_column() {
        const u32 column = entry < end ? u32(a.column(entry)) : NO_ENTRY;
        entry += stride;
        return column;
    }

    // Takes the entries on the lowest diagonal that is left. Returns their base and their mask.
    DEVICE uint2 take_run() {
        const u32 lane = threadIdx.x % WARP;
        const u32 own = entry < end ? u32(a.column(entry)) + WARP - lane : NO_ENTRY;
        const u32 lowest = least_in_warp(own);
        entry += own == lowest;
        return {lowest - WARP, Warp().vote(own == lowest)};
    }
};

// A warp finds each slice's rows, its form, and how many steps and lines that takes.
KERNEL measure_slices(Slicing slicing, Slices slices, u32* steps, u32* lines, u64* in_runs) {
    const u64 number = global_thread() / WARP;
    if (number >= slices.count) return;
    const u64 slot = search_together(0, slicing.a.rows,
                                     [&](u64 slot) { return slices.firsts[slot + 1] <= number; });
    const u32 own = slicing.class_in(slot), lanes_log2 = lanes_log2_of(own);
    const u64 rows = own ? min(u64(WARP >> lanes_log2), slicing.first_slot_of(own + 1) - slot) : 0;
    Slice slice{u32(slot), 0, 0, 0, u8(lanes_log2), u8(rows), NEAR};

    Walk walk(slicing.a, slices, slice, number), along_diagonals = walk;
    for (; walk.goes_on(); ++slice.steps) {
        const u32 column = walk.take_column(), distance = column - least_in_warp(column);
        if (__any_sync(ALL_LANES, column != NO_ENTRY && distance >= NO_DISTANCE)) slice.form = FAR;
    }
    if (lanes_log2 == 0 && !slices.order) {
        // Runs may take a few more steps, since they have no column for each lane.
        u32 runs = 0;
        for (; runs < slice.steps + slice.steps / 4u && along_diagonals.goes_on(); ++runs)
            along_diagonals.take_run();
        if (!along_diagonals.goes_on()) slice.form = RUNS, slice.steps = u8(runs);
    }

    if (threadIdx.x % WARP > 0) return;
    slices.list[number] = slice;
    steps[number] = slice.steps;
    lines[number] = slice.lines();
    if (slice.form == RUNS) atomicAdd(in_runs, u64(slice.steps));
}

// A warp writes each slice's columns, given where its steps and lines start.
KERNEL fill_slice_columns(Pattern a, Slices slices, const u32* steps, const u32* lines) {
    const u64 number = global_thread() / WARP;
    if (number >= slices.count) return;
    Slice slice = slices.list[number];
    slice.step = steps[number], slice.line = lines[number];
    const u32 lane = threadIdx.x % WARP;
    __syncwarp();
    if (lane == 0) slices.list[number] = slice;

    u32* words = slices.words_of(slice);
    u16* distances = reinterpret_cast<u16*>(words + slice.lines_of_bases() * WORDS_PER_LINE);
    Walk walk(a, slices, slice, number);
    for (u32 step = 0; step < slice.steps; ++step) {
        if (slice.form == RUNS) {
            const uint2 run = walk.take_run();
            if (lane == 0) reinterpret_cast<uint2*>(words)[step] = run;
        } else if (slice.form == NEAR) {
            const u32 column = walk.take_column(), base = least_in_warp(column);
            if (lane == 0) words[step] = base;
            distances[step * WARP + lane] = u16(column == NO_ENTRY ? NO_DISTANCE : column - base);
        } else {
            words[step * WARP + lane] = walk.take_column();
        }
    }
}
