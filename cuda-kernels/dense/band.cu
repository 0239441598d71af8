// Products and updates of a band, in one pass over it.
// Variants: scalar
//
// A block takes a tile of some lines, in which each warp has its own lines and a lane every
// 32nd place. A product leaves sums for each tile's lines and places, which a second launch adds in
// order.

#include "band.cuh"
#include "loads.cuh"
#include "rounding.cuh"
#include "totals.cuh"

constexpr u32 WARP_LINES = 16, WARPS = BLOCK / WARP;
EXPORTED u32 TILE_LINES = WARP_LINES * WARPS, TILE_PLACES = BLOCK;

// A lane's places in a tile, and the lines whose loads it has in flight together.
constexpr u32 STEPS = TILE_PLACES / WARP, ABREAST = sizeof(T) == 4 ? 4 : 2;
constexpr u32 RESIDENT_BLOCKS = sizeof(T) <= 8 ? 3 : 1;

// The places of a row of tiles, whose first tile starts where they do.
struct Window {
    i64 first, end;

    DEVICE Window(const Band& band, i64 number)
        : first(band.first_place(number * TILE_LINES)),
          end(band.end_place(min((number + 1) * TILE_LINES, band.lines) - 1)) {}
};

// A block's tile, and its warp's lines.
struct Tile {
    u32 row, number;
    i64 first_line, first_place, end_place;

    DEVICE Tile(const Band& band, u64 tiles_across)
        : row(blockIdx.x / u32(tiles_across)), number(blockIdx.x % u32(tiles_across)) {
        const Window window(band, row);
        first_line = i64(row) * TILE_LINES + threadIdx.x / WARP * WARP_LINES;
        first_place = window.first + i64(number) * TILE_PLACES;
        end_place = min(window.end, first_place + TILE_PLACES);
    }

    DEVICE i64 place(u32 step) const { return first_place + step * WARP + threadIdx.x % WARP; }

    // A lane's elements of a vector that has one for each place.
    DEVICE void load(const T* vector, u64 use, T (&own)[STEPS]) const {
#pragma unroll
        for (u32 step = 0; step < STEPS; ++step)
            own[step] = place(step) < end_place ? read_as(use, vector[place(step)]) : T{};
    }
};

// What a lane has of one line of a tile.
struct Run {
    i64 offset;
    // Of the lane's first place, from the first that the line holds; and how many it holds.
    u32 beyond_first, len;

    DEVICE bool holds(u32 step) const { return beyond_first + step * WARP < len; }
};

// A warp's lines. Each lane works out one, and hands it to the others in turn.
struct Runs {
    i64 offset;
    u32 first, len;

    DEVICE Runs(const Band& band, const Tile& tile) {
        const i64 line = tile.first_line + threadIdx.x % WARP_LINES;
        const i64 start = min(max(band.first_place(line), tile.first_place), tile.end_place),
                  end = min(band.end_place(line), tile.end_place);
        offset = band.offset(line, tile.first_place);
        first = u32(start - tile.first_place);
        len = line < band.lines && start < end ? u32(end - start) : 0;
    }

    // The whole warp must call.
    DEVICE Run operator[](u32 line) const {
        const u32 lane = threadIdx.x % WARP, both = from_lane(first | len << 16, line);
        return {from_lane(offset, line) + lane, lane - (both & 0xffff), both >> 16};
    }
};

// Loads the next few of a warp's lines.
DEVICE void load_lines(const T* elements, const Runs& runs, u32 first, Run (&own)[ABREAST],
                       T (&loaded)[ABREAST][STEPS]) {
#pragma unroll
    for (u32 line = 0; line < ABREAST; ++line) {
        own[line] = runs[first + line];
        const T* from = pinned(elements + own[line].offset);
#pragma unroll
        for (u32 step = 0; step < STEPS; ++step)
            loaded[line][step] = own[line].holds(step) ? from[step * WARP] : T{};
    }
}

struct BandProduct {
    BandMatrix a;
    const T* x;
    u64 tiles_across;
    // For each tile across, a sum for each line. For each tile, a sum for each of its places.
    T *by_line, *by_place;
};

template <bool GATHERS, bool SCATTERS>
DEVICE void multiply(const BandProduct& call) {
    __shared__ T shares[SCATTERS ? WARPS : 1][TILE_PLACES];
    const Band& band = call.a.band;
    const Tile tile(band, call.tiles_across);
    if (tile.first_place >= tile.end_place) return;
    const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    const Runs runs(band, tile);
    // A conjugated line's sum is the conjugate of that with conjugated factors.
    const bool has_line = lane < WARP_LINES && tile.first_line + lane < band.lines;
    const T factor =
        SCATTERS && has_line ? read_as(call.a.as_columns, call.x[tile.first_line + lane]) : T{};
    T x[STEPS], own_shares[STEPS] = {}, own_sum{};
    if (GATHERS) tile.load(call.x, call.a.as_rows, x);

#pragma unroll 1
    for (u32 first = 0; first < WARP_LINES; first += ABREAST) {
        Run own[ABREAST];
        T loaded[ABREAST][STEPS], sums[ABREAST] = {};
        load_lines(call.a.elements, runs, first, own, loaded);
#pragma unroll
        for (u32 line = 0; line < ABREAST; ++line) {
            const T times = SCATTERS ? from_lane(factor, first + line) : T{};
#pragma unroll
            for (u32 step = 0; step < STEPS; ++step) {
                if (!own[line].holds(step)) continue;
                if (GATHERS) sums[line] = mul_add(loaded[line][step], x[step], sums[line]);
                if (SCATTERS)
                    own_shares[step] = mul_add(loaded[line][step], times, own_shares[step]);
            }
        }
        if (!GATHERS) continue;
        const T sum = sum_lanes(total_own(sums), WARP / ABREAST, ABREAST);
        if (lane - first < ABREAST) own_sum = sum;
    }

    if (GATHERS && has_line)
        call.by_line[tile.number * band.lines + tile.first_line + lane] =
            read_as(call.a.as_rows, own_sum);
    if (SCATTERS) {
#pragma unroll
        for (u32 step = 0; step < STEPS; ++step)
            shares[warp][step * WARP + lane] = own_shares[step];
        __syncthreads();
        T sum{};
#pragma unroll
        for (u32 other = 0; other < WARPS; ++other) sum = sum + shares[other][threadIdx.x];
        call.by_place[global_thread()] = read_as(call.a.as_columns, sum);
    }
}

KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS) multiply_as_rows(BandProduct call) {
    multiply<true, false>(call);
}

KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS) multiply_as_columns(BandProduct call) {
    multiply<false, true>(call);
}

KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS) multiply_as_both(BandProduct call) {
    multiply<true, true>(call);
}

// A group of lanes takes each element of y.
KERNEL join_tiles(BandProduct call, Coefficient alpha, Coefficient beta, Grid y, i64 len,
                  u64 lanes_log2) {
    const Band& band = call.a.band;
    const u32 lanes = 1u << lanes_log2, lane = threadIdx.x & (lanes - 1);
    const i64 own = i64(global_thread() >> lanes_log2);
    T sum{};
    if (own < len && call.a.as_rows != UNUSED) {
        const Window window(band, own / TILE_LINES);
        const i64 tiles = divide_up(max(window.end - window.first, 0ll), TILE_PLACES);
#pragma unroll 8
        for (i64 tile = lane; tile < tiles; tile += lanes)
            sum = sum + call.by_line[tile * band.lines + own];
    }
    const i64 first_line = max(own - band.high, 0ll),
              last_line = min(own - band.low, band.lines - 1);
    if (own < len && call.a.as_columns != UNUSED && first_line <= last_line)
#pragma unroll 8
        for (i64 row = first_line / TILE_LINES + lane; row <= last_line / TILE_LINES; row += lanes)
            sum = sum + call.by_place[row * call.tiles_across * TILE_PLACES + own -
                                      band.first_place(row * TILE_LINES)];
    sum = sum_lanes(sum, lanes, 1);
    if (own >= len || lane > 0) return;
    if (call.a.diagonal != IN_BAND) sum = sum + scale(call.a.on_diagonal(own), call.x[own]);
    *y.at(own, 0) = blend(alpha.value(), sum, beta.value(), y.at(own, 0));
}

// Adds `factors[line]·terms[place]` to each element, and the same of a second pair unless it is
// null.
KERNEL __launch_bounds__(BLOCK, RESIDENT_BLOCKS)
    update_band(T* elements, Band band, u64 tiles_across, const T* factors, const T* terms,
                const T* more_factors, const T* more_terms, u64 has_real_diagonal) {
    const Tile tile(band, tiles_across);
    if (tile.first_place >= tile.end_place) return;
    const Runs runs(band, tile);
    const i64 own_line = min(tile.first_line + threadIdx.x % WARP_LINES, band.lines - 1);
    const T factor = factors[own_line], more_factor = more_factors ? more_factors[own_line] : T{};
    T x[STEPS], more_x[STEPS] = {};
    tile.load(terms, PLAIN, x);
    if (more_factors) tile.load(more_terms, PLAIN, more_x);

#pragma unroll 1
    for (u32 first = 0; first < WARP_LINES; first += ABREAST) {
        Run own[ABREAST];
        T loaded[ABREAST][STEPS];
        load_lines(elements, runs, first, own, loaded);
#pragma unroll
        for (u32 line = 0; line < ABREAST; ++line) {
            const T times = from_lane(factor, first + line),
                    more_times = from_lane(more_factor, first + line);
            T* to = pinned(elements + own[line].offset);
#pragma unroll
            for (u32 step = 0; step < STEPS; ++step) {
                T value = mul_add(times, x[step], loaded[line][step]);
                if (more_factors) value = mul_add(more_times, more_x[step], value);
                if (IS_COMPLEX && has_real_diagonal &&
                    tile.first_line + first + line == tile.place(step))
                    value = from_real(real_part(value));
                if (own[line].holds(step)) to[step * WARP] = value;
            }
        }
    }
}

// Writes the matrix row by row. With no columns given, it writes the diagonal.
KERNEL unpack_band(BandMatrix a, T* to, u64 cols, u64 len) {
    const u64 at = global_thread();
    if (at >= len) return;
    const i64 row = cols ? at / cols : at, column = cols ? at % cols : at;
    T value{};
    if (row == column && a.diagonal != IN_BAND) value = a.on_diagonal(row);
    else if (a.as_rows != UNUSED && a.band.holds(row, column))
        value = read_as(a.as_rows, a.elements[a.band.offset(row, column)]);
    else if (a.as_columns != UNUSED && a.band.holds(column, row))
        value = read_as(a.as_columns, a.elements[a.band.offset(column, row)]);
    to[at] = value;
}

// Raises `from_end` to the distance of the first zero from the end.
KERNEL find_zero(const T* pivots, u64 len, u64* from_end) {
    const u64 at = global_thread();
    if (at < len && is_zero(pivots[at])) atomicMax(from_end, len - at);
}
