// Products and updates of a band, in one pass over it.
// Variants: scalar
//
// A block takes a tile of some lines, in which each warp has its own lines and a lane for each
// place. A product leaves sums for each tile's lines and places, which a second launch adds in
// order.

#include "band.cuh"
#include "rounding.cuh"
#include "totals.cuh"

constexpr u32 WARP_LINES = 16, WARPS = BLOCK / WARP;
EXPORTED u32 TILE_LINES = WARP_LINES * WARPS, TILE_PLACES = BLOCK;

// The places of a row of tiles, whose first tile starts where they do.
struct Window {
    i64 first, end;

    DEVICE Window(const Band& band, i64 number)
        : first(band.first_place(number * TILE_LINES)),
          end(band.end_place(min((number + 1) * TILE_LINES, band.lines) - 1)) {}
};

// A lane's elements in one place of its warp's lines.
struct Column {
    i64 offset, step, bend;
    // A bit for each line that holds the place.
    u32 held;

    DEVICE Column(const Band& band, i64 first_line, i64 place)
        : offset(band.offset(first_line, place)),
          step(band.step + band.bend * first_line),
          bend(band.bend) {
        auto before = [&](i64 line) {
            return (1u << u32(min(max(line - first_line, 0ll), i64(WARP_LINES)))) - 1;
        };
        const u32 reaching =
            before(min(place - band.low + 1, band.lines)) & ~before(place - band.high);
        held = place < band.places ? reaching : 0;
    }

    // Calls `visit(line, offset)` for each element that is held.
    template <class Visit>
    DEVICE void for_each(Visit visit) const {
        i64 at = offset, apart = step;
#pragma unroll
        for (u32 line = 0; line < WARP_LINES; ++line, at += apart, apart += bend)
            if (held >> line & 1) visit(line, at);
    }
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

    // Whether the warp's lines hold any of the places from this one on that its lanes take.
    DEVICE bool meets(const Band& band, i64 place) const {
        return place < band.end_place(first_line + WARP_LINES - 1) &&
               place + WARP > band.first_place(first_line);
    }
};

struct BandProduct {
    BandMatrix a;
    const T* x;
    u64 tiles_across;
    // For each tile across, a sum for each line. For each tile, a sum for each of its places.
    T *by_line, *by_place;
};

template <bool GATHERS, bool SCATTERS>
DEVICE void multiply(const BandProduct& call) {
    __shared__ T factors[TILE_LINES], shares[SCATTERS ? WARPS : 1][TILE_PLACES];
    const Band& band = call.a.band;
    const Tile tile(band, call.tiles_across);
    if (tile.first_place >= tile.end_place) return;
    const u32 lane = threadIdx.x % WARP, warp = threadIdx.x / WARP;
    // A conjugated line's sum is the conjugate of that with conjugated factors.
    if (SCATTERS && lane < WARP_LINES && tile.first_line + lane < band.lines)
        factors[warp * WARP_LINES + lane] =
            read_as(call.a.as_columns, call.x[tile.first_line + lane]);
    __syncwarp();

    T sums[WARP_LINES] = {};
#pragma unroll 1
    for (u32 at = 0; at < TILE_PLACES; at += WARP) {
        const i64 place = tile.first_place + at + lane;
        T share{};
        if (tile.meets(band, place - lane)) {
            const Column own(band, tile.first_line, place);
            T loaded[WARP_LINES];
            own.for_each([&](u32 line, i64 offset) { loaded[line] = call.a.elements[offset]; });
            const T x = GATHERS && own.held ? read_as(call.a.as_rows, call.x[place]) : T{};
            own.for_each([&](u32 line, i64) {
                if (GATHERS) sums[line] = mul_add(loaded[line], x, sums[line]);
                if (SCATTERS)
                    share = mul_add(loaded[line], factors[warp * WARP_LINES + line], share);
            });
        }
        if (SCATTERS) shares[warp][at + lane] = share;
    }

    if (GATHERS) {
        T sum = total_own(sums);
        sum = sum + exchange(sum, WARP_LINES);
        if (lane < WARP_LINES && tile.first_line + lane < band.lines)
            call.by_line[tile.number * band.lines + tile.first_line + lane] =
                read_as(call.a.as_rows, sum);
    }
    if (!SCATTERS) return;
    __syncthreads();
    T sum{};
#pragma unroll
    for (u32 other = 0; other < WARPS; ++other) sum = sum + shares[other][threadIdx.x];
    call.by_place[global_thread()] = read_as(call.a.as_columns, sum);
}

KERNEL multiply_as_rows(BandProduct call) { multiply<true, false>(call); }

KERNEL multiply_as_columns(BandProduct call) { multiply<false, true>(call); }

KERNEL multiply_as_both(BandProduct call) { multiply<true, true>(call); }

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
KERNEL update_band(T* elements, Band band, u64 tiles_across, const T* factors, const T* terms,
                   const T* more_factors, const T* more_terms, u64 has_real_diagonal) {
    const Tile tile(band, tiles_across);
#pragma unroll 1
    for (i64 first = tile.first_place; first < tile.end_place; first += WARP) {
        const i64 place = first + threadIdx.x % WARP;
        const Column own(band, tile.first_line, place);
        if (!own.held) continue;
        T values[WARP_LINES];
        own.for_each([&](u32 line, i64 offset) { values[line] = elements[offset]; });
        auto add = [&](const T* by_line, T term) {
            own.for_each([&](u32 line, i64) {
                values[line] = mul_add(by_line[tile.first_line + line], term, values[line]);
            });
        };
        add(factors, terms[place]);
        if (more_factors) add(more_factors, more_terms[place]);
        own.for_each([&](u32 line, i64 offset) {
            const bool is_real = IS_COMPLEX && has_real_diagonal && tile.first_line + line == place;
            elements[offset] = is_real ? from_real(real_part(values[line])) : values[line];
        });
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
