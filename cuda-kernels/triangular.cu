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
    // A row-major copy of X for the warps to wait on, with every bit set at first.
    T* unknowns;
    u64* tickets;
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
    T rest{}, pivot{};
    if (finishes) {
        T b = *solve.b.at(row, column);
        rest = scale(alpha, solve.b_conjugated ? conjugate(b) : b);
        pivot = solve.values[diagonal];
    }
    for (u64 first = start + lane; first < diagonal; first += IN_FLIGHT * along) {
        T factors[IN_FLIGHT];
        T* addresses[IN_FLIGHT];
        Unknown seen[IN_FLIGHT];
#pragma unroll
        for (u32 turn = 0; turn < IN_FLIGHT; ++turn) {
            u64 entry = min(first + turn * along, diagonal - 1);
            factors[turn] = solve.values[entry];
            addresses[turn] = solve.unknowns + solve.columns[entry] * solve.cols + column;
        }
#pragma unroll
        for (u32 turn = 0; turn < IN_FLIGHT; ++turn) seen[turn] = Unknown::look(addresses[turn]);
#pragma unroll
        for (u32 turn = 0; turn < IN_FLIGHT; ++turn)
            if (first + turn * along < diagonal)
                rest = mul_add(-factors[turn], seen[turn].await(addresses[turn]), rest);
    }
    rest = sum_lanes(rest, along, 1u << across_log2);
    if (!finishes) return;
    if (!solve.unit_diagonal) rest = rest / pivot;
    Unknown::publish(solve.unknowns + row * solve.cols + column, rest);
    *solve.x.at(row, column) = rest;
}

// Any grid serves: blocks take tickets until none is left.
KERNEL solve_tasks(Solve solve, u64 panel_log2, u64 panels) {
    const u64 parts = solve.task_count * panels << panel_log2;
    for (u64 first; (first = take_ticket(solve.tickets) * (BLOCK / WARP)) < parts;) {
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
        return solve.unknowns + (block * geometry.dim + within) * solve.cols + column;
    };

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
        auto subtract = [&](u64 entry, u64 block, u32 within) {
            T factor = solve.values[geometry.at(entry, row, within)];
            rest = mul_add(
                -factor, Unknown::look(unknown(block, within)).await(unknown(block, within)), rest);
        };
        if (finishes) {
            T b = *solve.b.at(block_row * geometry.dim + row, column);
            rest = scale(alpha, solve.b_conjugated ? conjugate(b) : b);
            for (u32 earlier = 0; earlier < first_turn && has_diagonal; ++earlier)
                subtract(diagonal, block_row, row_in_turn(earlier));
        }
        for (u64 entry = start + along_lane; entry < diagonal && inside; entry += along)
            for (u32 within = 0; within < geometry.width(solve.columns[entry]); ++within)
                subtract(entry, solve.columns[entry], within);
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

KERNEL solve_blocks(Solve solve, BlockSolve blocks, u64 slots, u64 panels) {
    for (u64 first; (first = take_ticket(solve.tickets) * (BLOCK / WARP)) < slots * panels;) {
        u64 part = first + threadIdx.x / WARP;
        if (part < slots * panels)
            solve_block_row(solve, blocks, part / panels, part % panels << blocks.across_log2);
    }
}
