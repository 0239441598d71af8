// Triangular solve with blocks, in one launch: warps take block rows in order of level, and wait
// for the unknowns that they need.
// Variants: scalar width

#include "small_blocks.cuh"
#include "solve.cuh"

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

// Any grid serves: blocks take tickets until none is left.
template <class SolveBlockRow>
DEVICE void for_each_part(const Solve& solve, const BlockSolve& blocks, u64 slots, u64 panels,
                          SolveBlockRow solve_block_row) {
    for (u64 first; (first = (take_ticket(solve.tickets) + 1) * (BLOCK / WARP)) < slots * panels;) {
        u64 part = first + threadIdx.x / WARP;
        if (part < slots * panels)
            solve_block_row(part / panels, part % panels << blocks.across_log2);
    }
}

KERNEL __launch_bounds__(BLOCK, sizeof(T) > 8 ? 2 : 4)
    solve_blocks(Solve solve, BlockSolve blocks, u64 slots, u64 panels) {
    for_each_part(solve, blocks, slots, panels, [&](u64 slot, u64 first_column) {
        solve_block_row(solve, blocks, slot, first_column);
    });
}

template <u32 DIM>
DEVICE void solve_small_blocks(const Solve& solve, const BlockSolve& blocks, u64 slots,
                               u64 panels) {
    using Row = SmallBlockRow<DIM>;
    __shared__ T staged[BLOCK / WARP][(Row::BATCH + 1) * Row::STRIDE];
    for_each_part(solve, blocks, slots, panels, [&](u64 slot, u64 first_column) {
        Row{solve, blocks, staged[threadIdx.x / WARP]}.run(slot, first_column);
    });
}

KERNEL __launch_bounds__(BLOCK, 2)
    solve_blocks_2(Solve solve, BlockSolve blocks, u64 slots, u64 panels) {
    solve_small_blocks<2>(solve, blocks, slots, panels);
}

KERNEL __launch_bounds__(BLOCK, 2)
    solve_blocks_3(Solve solve, BlockSolve blocks, u64 slots, u64 panels) {
    solve_small_blocks<3>(solve, blocks, slots, panels);
}

KERNEL __launch_bounds__(BLOCK, 2)
    solve_blocks_4(Solve solve, BlockSolve blocks, u64 slots, u64 panels) {
    solve_small_blocks<4>(solve, blocks, slots, panels);
}
