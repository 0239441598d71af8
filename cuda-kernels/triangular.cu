// Triangular solve, in one launch: warps take the schedule's tasks in order, and wait for the
// unknowns that they need.
// Variants: scalar width

#include "blocks.cuh"
#include "dense.cuh"
#include "matrix.cuh"
#include "tasks.cuh"
#include "unknowns.cuh"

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

struct Solve {
    Coefficient alpha;
    Indices tasks;
    // For each task, a row that is solved a little before it can start, or its own first row.
    const Column* gates;
    u64 task_count;
    Indices offsets;
    const Column* columns;
    const T* values;
    u64 unit_diagonal;
    // B may be X.
    Grid b;
    u64 b_conjugated;
    Grid x;
    u64 cols;
    // A counter of tickets on a cache line of its own, and then a row-major copy of X for the warps
    // to wait on. Every bit is set at first, so a ticket is one more than the counter was.
    u64* tickets;

    DEVICE T* unknown(u64 row, u64 column) const {
        return reinterpret_cast<T*>(tickets + 16) + row * cols + column;
    }
};

// One of the 2^`panel_log2` warps that solve a task's rows for a panel of as many columns.
DEVICE void solve_part(const Solve& solve, u64 task, u64 first_column, u32 panel_log2, u32 part) {
    constexpr u32 IN_FLIGHT = 4;
    const u64 first_slot = solve.tasks[task];
    const u32 along_log2 =
        lanes_log2(length_class(solve.offsets[first_slot + 1] - solve.offsets[first_slot] - 1));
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
    for (u64 first = start + lane; first < diagonal; first += IN_FLIGHT * along) {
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
    }
    rest = sum_lanes(rest, along, 1u << across_log2);
    if (!finishes) return;
    if (!solve.unit_diagonal) rest = rest / pivot;
    Unknown::publish(solve.unknown(row, column), rest);
    *solve.x.at(row, column) = rest;
}

// Any grid serves: blocks take tickets until none is left.
KERNEL solve_tasks(Solve solve, u64 panel_log2, u64 panels) {
    const u64 parts = solve.task_count * panels << panel_log2;
    for (u64 first; (first = (take_ticket(solve.tickets) + 1) * (BLOCK / WARP)) < parts;) {
        u64 part = first + threadIdx.x / WARP, task = part >> panel_log2, panel = 0;
        if (panels > 1) panel = task % panels, task /= panels;
        if (part < parts)
            solve_part(solve, task, panel << panel_log2, u32(panel_log2),
                       u32(part & ((1u << panel_log2) - 1)));
    }
}

struct BlockSolve {
    Geometry geometry;
    u64 lower;
    // `Schedule::diagonals`, which tells whether a diagonal block is stored.
    Indices diagonals;
    u64 missing;
    // A warp's lanes, from the low bits up: columns, the block's rows, and the rest along the
    // blocks.
    u64 across_log2, down_log2;
};

// One warp solves a block row for a panel of columns, up to 32 of its rows at a time.
DEVICE void solve_block_row(const Solve& solve, const BlockSolve& blocks, u64 slot,
                            u64 first_column) {
    const Geometry& geometry = blocks.geometry;
    const u32 lane = threadIdx.x % WARP, across = 1u << blocks.across_log2,
              down = 1u << blocks.down_log2;
    const u32 along = WARP / (across * down), along_lane = lane / (across * down);
    const u64 column = first_column + lane % across;
    const u64 start = solve.offsets[slot], diagonal = solve.offsets[slot + 1] - 1,
              block_row = solve.columns[diagonal];
    const u32 height = geometry.height(block_row);
    const bool has_diagonal = blocks.diagonals[block_row] != blocks.missing;
    const T alpha = solve.alpha.get();
    auto row_in_turn = [&](u32 turn) { return blocks.lower ? turn : height - 1 - turn; };
    auto unknown = [&](u64 block, u32 within) {
        return solve.unknown(block * geometry.dim + within, column);
    };

    constexpr u32 IN_FLIGHT = 4;
    const u32 dim = u32(geometry.dim), blocks_per_step = along / dim,
              elements_per_step = along % dim;

    // Fetched before the waiting starts, so that no trip to memory comes after it.
    const u64 end = (diagonal + 1) * dim * dim;
    for (u64 at = start * dim * dim + lane * (128 / sizeof(T)); at < end && !is_zero(alpha);
         at += WARP * (128 / sizeof(T)))
        asm volatile("prefetch.global.L1 [%0];" ::"l"(solve.values + at));

    for (u32 first_turn = 0; first_turn < height; first_turn += down) {
        const u32 turn = first_turn + lane / across % down, row = row_in_turn(turn);
        const bool inside = turn < height && column < solve.cols,
                   finishes = inside && along_lane == 0;
        T* x = solve.x.at(block_row * geometry.dim + row, column);
        if (is_zero(alpha)) {
            if (finishes) *x = T{};
            continue;
        }

        T rest{};
        if (finishes) {
            T b = *solve.b.at(block_row * geometry.dim + row, column);
            rest = scale(alpha, solve.b_conjugated ? conjugate(b) : b);
        }
        // The lanes along a row take its elements in turn, and then those of earlier turns.
        u64 entry = start + along_lane / dim;
        for (u32 within = along_lane % dim; inside && entry <= diagonal;) {
            T factors[IN_FLIGHT];
            T* addresses[IN_FLIGHT];
            u32 wanted = 0;
#pragma unroll
            for (u32 at = 0; at < IN_FLIGHT; ++at) {
                const u64 block = entry <= diagonal ? solve.columns[entry] : 0;
                const u32 limit = entry < diagonal
                                      ? geometry.width(block)
                                      : (entry == diagonal && has_diagonal) * first_turn;
                if (within < limit) {
                    const u32 other = entry < diagonal ? within : row_in_turn(within);
                    factors[at] = solve.values[geometry.at(entry, row, other)];
                    addresses[at] = unknown(block, other);
                    wanted |= 1u << at;
                }
                entry += blocks_per_step, within += elements_per_step;
                if (within >= dim) within -= dim, ++entry;
            }
            rest = subtract_unknowns(rest, factors, addresses, wanted);
        }
        rest = sum_lanes(rest, along, across * down);

        for (u32 solved = first_turn; solved < min(first_turn + down, height); ++solved) {
            const T factor =
                inside ? solve.values[geometry.at(diagonal, row, row_in_turn(solved))] : T{};
            if (turn == solved && !solve.unit_diagonal) rest = rest / factor;
            const T known = from_lane(rest, (solved - first_turn) * across + lane % across);
            if (turn > solved && has_diagonal) rest = mul_add(-factor, known, rest);
        }
        if (finishes) {
            Unknown::publish(unknown(block_row, row), rest);
            *x = rest;
        }
        __syncwarp();
    }
}

KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 2 : 4)
    solve_blocks(Solve solve, BlockSolve blocks, u64 slots, u64 panels) {
    for (u64 first; (first = (take_ticket(solve.tickets) + 1) * (BLOCK / WARP)) < slots * panels;) {
        u64 part = first + threadIdx.x / WARP;
        if (part < slots * panels)
            solve_block_row(solve, blocks, part / panels, part % panels << blocks.across_log2);
    }
}
