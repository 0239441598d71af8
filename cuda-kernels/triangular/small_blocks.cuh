// One warp's solve of a block row with blocks of up to four rows, for a panel of columns.
//
// Each lane sums all the rows of one column, so it polls an unknown once for them all, and
// substitutes in its own registers. The next level waits for every instruction after the polling,
// so there those are few and have no branches.
#pragma once

#include "solve.cuh"

template <u32 DIM>
struct SmallBlockRow {
    // Blocks whose unknowns are polled at once: by the warp, and by one lane.
    static constexpr u32 BATCH = 16, IN_FLIGHT = 2;
    // Odd, so that lanes with different blocks use different banks.
    static constexpr u32 STRIDE = DIM * DIM | 1;

    const Solve& solve;
    const BlockSolve& blocks;
    // A batch of blocks and then the diagonal one, with rows and columns in the order of solving.
    T* staged;

    DEVICE u32 in_turn(u32 turn) const { return blocks.lower ? turn : DIM - 1 - turn; }

    // One bit for each turn whose row or column lies inside the true shape.
    DEVICE u32 turns_inside(u64 block) const {
        const u32 len = u32(min(u64(DIM), blocks.geometry.rows - block * DIM));
        return ((1u << len) - 1) << (blocks.lower ? 0 : DIM - len);
    }

    DEVICE void stage(u64 first_entry, u32 count, u32 first_place) const {
        const T* from = solve.values + first_entry * (DIM * DIM);
        for (u32 at = threadIdx.x % WARP; at < count * DIM * DIM; at += WARP) {
            const u32 major = in_turn(at / DIM % DIM), minor = in_turn(at % DIM);
            const u32 within =
                blocks.geometry.across == 1 ? major * DIM + minor : minor * DIM + major;
            staged[(first_place + at / (DIM * DIM)) * STRIDE + within] = from[at];
        }
    }

    // Polls the `pending` blocks' unknowns until the whole warp has them, so that it stays
    // together.
    static DEVICE void wait_for(Unknown (&seen)[IN_FLIGHT][DIM],
                                T* const (&addresses)[IN_FLIGHT][DIM], bool (&pending)[IN_FLIGHT]) {
        for (bool any = true; __any_sync(ALL_LANES, any);) {
#pragma unroll
            for (u32 own = 0; own < IN_FLIGHT; ++own) {
#pragma unroll
                for (u32 turn = 0; turn < DIM; ++turn)
                    if (pending[own]) seen[own][turn] = Unknown::look(addresses[own][turn]);
            }
            any = false;
#pragma unroll
            for (u32 own = 0; own < IN_FLIGHT; ++own) {
                pending[own] = false;
#pragma unroll
                for (u32 turn = 0; turn < DIM; ++turn) pending[own] |= !seen[own][turn].is_known();
                any |= pending[own];
            }
        }
    }

    // Subtracts this lane's share of a batch of blocks.
    DEVICE void subtract(u64 first_entry, u32 count, u64 column, T (&rest)[DIM]) const {
        auto place = [&](u32 own) {
            return (own * WARP + threadIdx.x % WARP) >> blocks.across_log2;
        };
        T* addresses[IN_FLIGHT][DIM];
        u32 wanted[IN_FLIGHT];
        bool pending[IN_FLIGHT];
#pragma unroll
        for (u32 own = 0; own < IN_FLIGHT; ++own) {
            pending[own] = place(own) < count && column < solve.cols;
            const u64 block = pending[own] ? solve.columns[first_entry + place(own)] : 0;
            wanted[own] = pending[own] ? turns_inside(block) : 0;
            // Padding has no unknowns, so the block's last stands in.
#pragma unroll
            for (u32 turn = 0; turn < DIM; ++turn)
                addresses[own][turn] = solve.unknown(
                    min(block * DIM + in_turn(turn), blocks.geometry.rows - 1), column);
        }
        __syncwarp();
        stage(first_entry, count, 0);
        __syncwarp();

        Unknown seen[IN_FLIGHT][DIM] = {};
        wait_for(seen, addresses, pending);
#pragma unroll
        for (u32 own = 0; own < IN_FLIGHT; ++own) {
            const T* block = staged + min(place(own), BATCH) * STRIDE;
#pragma unroll
            for (u32 turn = 0; turn < DIM; ++turn) {
                T unknown;
                memcpy(&unknown, seen[own][turn].words, sizeof(T));
#pragma unroll
                for (u32 row = 0; row < DIM; ++row) {
                    const T next = mul_add(-block[row * DIM + turn], unknown, rest[row]);
                    rest[row] = wanted[own] >> turn & 1 ? next : rest[row];
                }
            }
        }
    }

    DEVICE void substitute(T (&rest)[DIM], u32 turns, bool has_diagonal) const {
        T block[DIM * DIM];
#pragma unroll
        for (u32 at = 0; at < DIM * DIM; ++at) block[at] = staged[BATCH * STRIDE + at];
#pragma unroll
        for (u32 turn = 0; turn < DIM; ++turn) {
            const bool inside = turns >> turn & 1;
            if (inside && !solve.unit_diagonal) rest[turn] = rest[turn] / block[turn * DIM + turn];
#pragma unroll
            for (u32 later = turn + 1; later < DIM; ++later) {
                const T next = mul_add(-block[later * DIM + turn], rest[turn], rest[later]);
                rest[later] = inside && has_diagonal ? next : rest[later];
            }
        }
    }

    DEVICE void run(u64 slot, u64 first_column) const {
        const u32 lane = threadIdx.x % WARP, across = 1u << blocks.across_log2;
        const u64 column = first_column + lane % across;
        const u64 start = solve.offsets[slot], diagonal = solve.offsets[slot + 1] - 1,
                  block_row = solve.columns[diagonal];
        const u32 finished = lane < across && column < solve.cols ? turns_inside(block_row) : 0;
        const bool has_diagonal = blocks.diagonals[block_row] != blocks.missing;
        const T alpha = solve.alpha.get();
        auto row_of = [&](u32 turn) { return block_row * DIM + in_turn(turn); };

        T rest[DIM] = {};
#pragma unroll
        for (u32 turn = 0; turn < DIM; ++turn) {
            if (!(finished >> turn & 1) || is_zero(alpha)) continue;
            const T b = *solve.b.at(row_of(turn), column);
            rest[turn] = scale(alpha, solve.b_conjugated ? conjugate(b) : b);
        }
        if (!is_zero(alpha)) {
            stage(diagonal, 1, BATCH);
            T* const first_unknown = solve.unknown(row_of(0), column);
            const u64 step = blocks.lower ? solve.cols : -solve.cols;
            const u32 batch = min(BATCH, IN_FLIGHT * WARP >> blocks.across_log2);
            for (u64 first = start; first < diagonal; first += batch)
                subtract(first, u32(min(u64(batch), diagonal - first)), column, rest);
            __syncwarp();
            for (u32 distance = across; distance < min(WARP, BATCH * across); distance *= 2) {
#pragma unroll
                for (u32 turn = 0; turn < DIM; ++turn)
                    rest[turn] = rest[turn] + exchange(rest[turn], distance);
            }
            if (!finished) return;
            substitute(rest, finished, has_diagonal);
#pragma unroll
            for (u32 turn = 0; turn < DIM; ++turn)
                if (finished >> turn & 1) Unknown::publish(first_unknown + turn * step, rest[turn]);
        }
#pragma unroll
        for (u32 turn = 0; turn < DIM; ++turn)
            if (finished >> turn & 1) *solve.x.at(row_of(turn), column) = rest[turn];
    }
};
