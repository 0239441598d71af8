// Solving with the factors, a level at a time: up the tree with L and D, and down it with U.
// Variants: scalar
//
// A launch takes a stage of each front's pivots. One block has their triangle, and many share the
// rectangle below it. The grid's second dimension is the right-hand sides.

#include "front.cuh"
#include "totals.cuh"

EXPORTED u32 STAGE = 256;

// Both are row-major. The transposed system swaps the sides.
struct System {
    T *b, *x;
    u64 lower_side, first_pivot;

    static DEVICE T& at(T* vectors, u64 name) { return vectors[name * gridDim.y + blockIdx.y]; }

    DEVICE u32 end_pivot(const Front& front) const {
        return min(u32(first_pivot) + STAGE, front.record.done);
    }

    DEVICE T* vector_of(const Front& front) const {
        return front.level.handed + front.record.rows * gridDim.y + u64(blockIdx.y) * front.size;
    }
};

// Columns that a warp multiplies into one vector at once.
constexpr u32 FEW = 4;

// `rest` less a row's part in some columns, times the vector.
DEVICE T less_row(T rest, const Front& front, u32 side, u32 row, u32 first, u32 end,
                  const T* vector) {
    const T* element = front.pivot_column(side, first) + row;
#pragma unroll 16
    for (u32 at = first; at < end; element += front.size - ++at)
        rest = mul_add(-*element, vector[at], rest);
    return rest;
}

// Subtracts from `unknown(column)` what some rows of U add to it, for a few pivots from `first` on
// and before `last`. The whole warp must call.
template <class Unknown>
DEVICE void subtract_columns(const Front& front, u32 side, u32 first, u32 last, u32 bottom,
                             Unknown unknown) {
    const u32 lane = threadIdx.x % WARP;
    T sums[FEW] = {};
#pragma unroll 8
    for (u32 row = last + lane; row < bottom; row += WARP) {
        const T known = unknown(row);
#pragma unroll
        for (u32 at = 0; at < FEW; ++at)
            sums[at] =
                mul_add(front.mirror(front.pivot_column(side, min(first + at, last - 1))[row]),
                        known, sums[at]);
    }
    const T total = sum_lanes(total_own(sums), WARP / FEW, FEW);
    if (lane < FEW && first + lane < last) unknown(first + lane) = unknown(first + lane) + -total;
}

// Solves with a unit triangle of at most a panel's width. The whole warp must call.
template <bool FORWARDS>
DEVICE void solve_square(const Front& front, u32 side, u32 first, u32 end, T* vector) {
    const u32 own = first + threadIdx.x;
    auto is_before = [&](u32 at) { return max(at, own) < end && (FORWARDS ? at < own : at > own); };
    T factors[PANEL], rest = own < end ? vector[own] : T{};
#pragma unroll
    for (u32 slot = 0, at = first; slot < PANEL; ++slot, ++at)
        factors[slot] = !is_before(at) ? T{}
                        : FORWARDS     ? front.pivot_column(side, at)[own]
                                       : front.mirror(front.pivot_column(side, own)[at]);
#pragma unroll
    for (u32 turn = 0; turn < PANEL; ++turn) {
        const u32 slot = FORWARDS ? turn : PANEL - 1 - turn;
        const T known = from_lane(rest, slot);
        if (is_before(first + slot)) rest = mul_add(-factors[slot], known, rest);
    }
    if (own < end) vector[own] = rest;
}

// Starts a front's vector from B and from its children's sums. The whole block must call.
DEVICE void gather(const Front& front, const Level& below, const Tree& tree, const System& system) {
    const u32 done = front.record.done, side = u32(system.lower_side);
    T* vector = system.vector_of(front);
    for (u32 row = done + threadIdx.x; row < front.size; row += BLOCK) vector[row] = T{};
    __syncthreads();
    for (u32 next = front.record.first_child; next != NONE;) {
        const Front child{below, below.records[next]};
        for (u32 row = child.record.done + threadIdx.x; row < child.size; row += BLOCK) {
            // Pivoting has moved the candidates, so their sums are kept by name.
            const u32 place = front.place_of(tree, child, row, 0);
            T& sum = place < front.candidates ? System::at(system.b, child.names(side)[row])
                                              : vector[place];
            sum = sum + system.vector_of(child)[row];
        }
        next = child.record.next_sibling;
        __syncthreads();
    }
    for (u32 row = threadIdx.x; row < done; row += BLOCK)
        vector[row] = System::at(system.b, front.names(side)[row]);
}

// A block for each front. After the last stage it applies D⁻¹.
KERNEL __launch_bounds__(BLOCK)
    lower_triangles(Level level, Level below, Tree tree, System system) {
    const Front front{level, level.records[blockIdx.x]};
    const u32 last = system.end_pivot(front), side = u32(system.lower_side);
    T* vector = system.vector_of(front);
    if (system.first_pivot == 0) gather(front, below, tree, system);
    for (u32 first = u32(system.first_pivot); first < last; first += PANEL) {
        const u32 end = min(first + PANEL, last), row = end + threadIdx.x;
        __syncthreads();
        if (threadIdx.x < WARP) solve_square<true>(front, side, first, end, vector);
        __syncthreads();
        if (row < last) vector[row] = less_row(vector[row], front, side, row, first, end, vector);
    }
    if (last < front.record.done) return;
    for (u32 row = threadIdx.x; row < last; row += BLOCK) {
        const T* inverse = front.inverses + 2 * row;
        T sum = inverse[0] * vector[row];
        if (row > 0 && !is_zero(inverse[-1])) sum = mul_add(inverse[-1], vector[row - 1], sum);
        if (!is_zero(inverse[1])) sum = mul_add(front.mirror(inverse[1]), vector[row + 1], sum);
        System::at(system.x, front.names(front.other(side))[row]) = sum;
    }
}

// A block for each strip.
KERNEL lower_rectangles(Level level, System system) {
    const Front front = front_of_block(level, &Record::first_strip);
    const u32 first = u32(system.first_pivot), end = system.end_pivot(front);
    const u32 row = end + u32(blockIdx.x - front.record.first_strip) * STRIP + threadIdx.x;
    T* vector = system.vector_of(front);
    if (first < end && row < front.size)
        vector[row] = less_row(vector[row], front, u32(system.lower_side), row, first, end, vector);
}

// A block for each strip.
KERNEL upper_rectangles(Level level, System system) {
    const Front front = front_of_block(level, &Record::first_strip);
    const u32 end = system.end_pivot(front), side = front.other(u32(system.lower_side));
    const u32 blocks = u32(divide_up(front.size, STRIP)), *names = front.names(side);
    const u32 warp = threadIdx.x / WARP * blocks + u32(blockIdx.x - front.record.first_strip);
    for (u32 first = u32(system.first_pivot) + warp * FEW; first < end;
         first += blocks * (STRIP / WARP) * FEW)
        subtract_columns(front, side, first, end, front.size,
                         [&](u32 row) -> T& { return System::at(system.x, names[row]); });
}

// A block for each front.
KERNEL __launch_bounds__(BLOCK) upper_triangles(Level level, System system) {
    static_assert(BLOCK / WARP * FEW == PANEL && STAGE == BLOCK);
    const Front front{level, level.records[blockIdx.x]};
    const u32 last = system.end_pivot(front), side = front.other(u32(system.lower_side));
    const u32 own = u32(system.first_pivot) + threadIdx.x;
    T* vector = system.vector_of(front);
    if (own < last) vector[own] = System::at(system.x, front.names(side)[own]);
    for (u32 end = last; end > system.first_pivot;) {
        const u32 first = (end - 1) / PANEL * PANEL;
        __syncthreads();
        subtract_columns(front, side, first + threadIdx.x / WARP * FEW, end, last,
                         [&](u32 row) -> T& { return vector[row]; });
        __syncthreads();
        if (threadIdx.x < WARP) solve_square<false>(front, side, first, end, vector);
        end = first;
    }
    __syncthreads();
    if (own < last) System::at(system.x, front.names(side)[own]) = vector[own];
}
