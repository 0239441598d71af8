// Triangular solve, in one launch: warps take the schedule's tasks in order, and wait for the
// unknowns that they need.
// Variants: scalar width

#include "loads.cuh"
#include "solve.cuh"
#include "tasks.cuh"

// Leaves in `found`, which starts at zero, 2·(rows − row) + (1 if structural) for the lowest pivot.
KERNEL find_zero_pivot(Indices diagonals, SourceCodes codes, const T* values, u64 rows, u64 dim,
                       u64* found) {
    u64 row = global_thread();
    if (row >= rows) return;
    u64 block = dim == 1 ? row : row / dim, source = diagonals[block];
    bool missing = source == codes.zero();
    u64 finding = 2 * (rows - row) + missing;
    bool zero = missing || is_zero(values[source * dim * dim + (row - block * dim) * (dim + 1)]);
    if (zero && finding > poll(found)) atomicMax(found, finding);
}

// One of the 2^`panel_log2` warps that solve a task's rows for a panel of as many columns.
template <bool HAS_HUBS>
DEVICE void solve_part(const Solve& solve, u64 task, u64 first_column, u32 panel_log2, u32 part) {
    constexpr u32 FEW = 4, MANY = 16;
    const u64 first_slot = solve.tasks[task];
    const u32 along_log2 =
        row_lanes_log2(solve.offsets[first_slot + 1] - solve.offsets[first_slot] - 1);
    const u32 across_log2 = min(panel_log2, 5 - along_log2), along = 1u << along_log2;

    // From the low bits up: column within the warp, lane along the row, rest of the column, row.
    u32 place = part * WARP + threadIdx.x % WARP;
    auto take_bits = [&](u32 bits) {
        u32 taken = place & ((1u << bits) - 1);
        place >>= bits;
        return taken;
    };
    u64 column = first_column + take_bits(across_log2);
    const u32 lane = take_bits(along_log2);
    column += take_bits(panel_log2 - across_log2) << across_log2;
    const u64 slot = first_slot + place;
    const bool inside = slot < solve.tasks[task + 1] && column < solve.cols;

    const T alpha = solve.alpha.get();
    const u64 start = inside ? solve.offsets[slot] : 0,
              diagonal = inside ? solve.offsets[slot + 1] - 1 : 0;
    const u64 row = inside ? solve.columns[diagonal] : 0;
    if (is_zero(alpha)) {
        if (inside && lane == 0) *solve.x.at(row, column) = T{};
        return;
    }

    const bool finishes = inside && lane == 0;
    const u64 gate = solve.gates[task];
    bool is_gated = gate != solve.columns[solve.offsets[first_slot + 1] - 1];
    T rest{}, pivot{};
    if (finishes) {
        T b = *solve.b.at(row, column);
        rest = scale(alpha, solve.b_conjugated ? conjugate(b) : b);
        pivot = solve.values[diagonal];
    }
    u64 first = start + lane;
    auto subtract_next = [&](auto count) {
        constexpr u32 IN_FLIGHT = decltype(count)::value;
        T factors[IN_FLIGHT];
        T* addresses[IN_FLIGHT];
        u32 wanted = 0;
#pragma unroll
        for (u32 turn = 0; turn < IN_FLIGHT; ++turn) {
            wanted |= u32(first + turn * along < diagonal) << turn;
            u64 entry = min(first + turn * along, diagonal - 1);
            factors[turn] = solve.values[entry];
            addresses[turn] = solve.unknown(solve.columns[entry], column);
        }
        if (is_gated) doze_until(solve.unknown(gate, first_column));
        is_gated = false;
        rest = subtract_unknowns(rest, factors, addresses, wanted);
        first += IN_FLIGHT * along;
    };
    while (HAS_HUBS && first + MANY * along <= diagonal) subtract_next(Count<MANY>{});
    while (first < diagonal) subtract_next(Count<FEW>{});
    rest = sum_lanes(rest, along, 1u << across_log2);
    if (!finishes) return;
    solve.finish(row, column, solve.unit_diagonal ? rest : rest / pivot);
}

// Any grid serves: blocks take tickets until none is left.
template <bool HAS_HUBS>
DEVICE void take_tasks(const Solve& solve, u64 panel_log2, u64 panels) {
    const u64 parts = solve.task_count * panels << panel_log2;
    for (u64 first; (first = (take_ticket(solve.tickets) + 1) * (BLOCK / WARP)) < parts;) {
        u64 part = first + threadIdx.x / WARP, task = part >> panel_log2, panel = 0;
        if (panels > 1) panel = task % panels, task /= panels;
        if (part < parts)
            solve_part<HAS_HUBS>(solve, task, panel << panel_log2, u32(panel_log2),
                                 u32(part & ((1u << panel_log2) - 1)));
    }
}

KERNEL solve_tasks(Solve solve, u64 panel_log2, u64 panels) {
    take_tasks<false>(solve, panel_log2, panels);
}

// It takes more registers, and gives the same bits.
KERNEL solve_tasks_with_hubs(Solve solve, u64 panel_log2, u64 panels) {
    take_tasks<true>(solve, panel_log2, panels);
}

// One level, once those before it are solved: a thread for each row and column, with no waiting.
KERNEL solve_level(Solve solve, u64 first_slot, u64 end_slot, u64 panel_log2) {
    constexpr u32 IN_FLIGHT = 4;
    const u64 slot = first_slot + (global_thread() >> panel_log2), panel = 1u << panel_log2;
    if (slot >= end_slot) return;
    const T alpha = solve.alpha.get();
    const u64 start = solve.offsets[slot], diagonal = solve.offsets[slot + 1] - 1;
    const u64 row = solve.columns[diagonal];
    for (u64 column = blockIdx.y * panel + (threadIdx.x & (panel - 1)); column < solve.cols;
         column += gridDim.y * panel) {
        if (is_zero(alpha)) {
            *solve.x.at(row, column) = T{};
            continue;
        }
        const T b = *solve.b.at(row, column), pivot = solve.values[diagonal];
        T rest = scale(alpha, solve.b_conjugated ? conjugate(b) : b);
        for (u64 first = start; first < diagonal; first += IN_FLIGHT) {
            T factors[IN_FLIGHT], known[IN_FLIGHT];
#pragma unroll
            for (u32 turn = 0; turn < IN_FLIGHT; ++turn) {
                const u64 entry = min(first + turn, diagonal - 1);
                factors[turn] = solve.values[entry];
                known[turn] = *solve.x.at(solve.columns[entry], column);
            }
#pragma unroll
            for (u32 turn = 0; turn < IN_FLIGHT; ++turn)
                if (first + turn < diagonal) rest = mul_add(-factors[turn], known[turn], rest);
        }
        *solve.x.at(row, column) = solve.unit_diagonal ? rest : rest / pivot;
    }
}
