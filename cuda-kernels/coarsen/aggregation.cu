// Joining nodes into aggregates, as the CPU does but in a shuffled order and in rounds.
// Variants: scalar

#include "rows.cuh"

constexpr u32 FREE = ~0u;

// A matrix whose nodes are `size` consecutive rows and columns.
struct Nodes {
    Matrix a;
    u64 size;

    // The first node from `low` on that a row reaches, and that row's entries from there on.
    DEVICE u64 next(u64 row, u64 low, Range& rest) const {
        rest = a.pattern.row(row);
        rest.start = a.pattern.lower_bound(rest, low * size);
        return rest.length() ? a.pattern.column(rest.start) / u32(size) : FREE;
    }
};

// Counts the given nodes whose rows reach the same nodes, and more than a hub.
KERNEL count_alike(Nodes nodes, const u64* samples, u64 len, u64* count) {
    if (global_thread() >= len) return;
    const u64 first = samples[global_thread()] * nodes.size;
    Range rest;
    for (u64 low = 0, reached = 0;; ++reached) {
        const u64 other = nodes.next(first, low, rest);
        for (u64 row = first + 1; row < first + nodes.size; ++row)
            if (nodes.next(row, low, rest) != other) return;
        if (other == FREE) return void(atomicAdd(count, u64(reached > 2)));
        low = other + 1;
    }
}

// Each node's strong neighbours, with the squared norms of their blocks.
KERNEL list_neighbours(Nodes nodes, const u8* are_settled, f64 strength, Output output) {
    const u64 node = global_thread(), size = nodes.size;
    const Matrix& a = nodes.a;
    if (node * size >= a.pattern.rows) return;
    auto for_each_block = [&](auto visit) {
        for (u64 other = 0, after; other != FREE; other = after) {
            f64 square = 0;
            after = FREE;
            for (u64 row = node * size; row < (node + 1) * size; ++row) {
                Range rest;
                if (are_settled[row] || nodes.next(row, other, rest) == FREE) continue;
                for (u64 at = rest.start; at < rest.end; ++at) {
                    const u32 column = a.pattern.column(at);
                    if (column >= (other + 1) * size) {
                        after = min(after, u64(column / u32(size)));
                        break;
                    }
                    if (!are_settled[column])
                        square += size_of(a.values[at]) * size_of(a.values[at]);
                }
            }
            if (other != node) visit(other, square);
        }
    };
    f64 most = 0;
    for_each_block([&](u64, f64 square) { most = fmax(most, square); });
    output.write_row(node, [&](auto put) {
        for_each_block([&](u64 other, f64 square) {
            if (square > strength * strength * most) put(other, from_real(Real(square)));
        });
    });
}

// A free node with enough free neighbours bids for them and for itself. The highest bid counts.
struct Auction {
    Matrix neighbours;
    u64* bids;
    // For each node, the one that has started an aggregate with it.
    u32* seeds;
    u64 round;

    DEVICE u64 bid_of(u64 node) const { return round << 32 | shuffled(u32(node)); }

    template <class Visit>
    DEVICE void for_each_member(u64 node, Visit visit) const {
        visit(u32(node));
        neighbours.for_each(node, [&](u32 other, T) { visit(other); });
    }
};

KERNEL place_bids(Auction auction, f64 least_free_share, u64* is_unfinished) {
    const u64 node = global_thread();
    if (node >= auction.neighbours.pattern.rows || auction.seeds[node] != FREE) return;
    u32 free = 0;
    auction.neighbours.for_each(node, [&](u32 other, T) { free += auction.seeds[other] == FREE; });
    if (free == 0 || free < least_free_share * auction.neighbours.pattern.row(node).length())
        return;
    auction.for_each_member(node, [&](u32 member) {
        if (auction.seeds[member] == FREE) atomicMax(auction.bids + member, auction.bid_of(node));
    });
    *is_unfinished = 1;
}

// A bid of an earlier round is on a node that was not free in this one.
KERNEL start_aggregates(Auction auction, u32* are_seeds) {
    const u64 node = global_thread(), bid = auction.bid_of(node);
    if (node >= auction.neighbours.pattern.rows || auction.bids[node] != bid) return;
    bool is_outbid = false;
    auction.for_each_member(node, [&](u32 member) { is_outbid |= auction.bids[member] > bid; });
    if (is_outbid) return;
    auction.for_each_member(node, [&](u32 member) {
        if (auction.bids[member] == bid) auction.seeds[member] = u32(node);
    });
    are_seeds[node] = 1;
}

// A one for each row, in its aggregate's column. A node that is left joins its strongest
// neighbour's.
KERNEL list_owners(Matrix neighbours, u64 size, const u8* are_settled, const u32* seeds,
                   Indices numbers, Output output) {
    const u64 row = global_thread(), node = row / size;
    if (node >= neighbours.pattern.rows) return;
    u32 seed = seeds[node];
    Real most = 0;
    if (seed == FREE)
        neighbours.for_each(node, [&](u32 other, T square) {
            if (seeds[other] != FREE && real_part(square) >= most)
                most = real_part(square), seed = seeds[other];
        });
    output.write_row(row, [&](auto put) {
        if (seed != FREE && !are_settled[row]) put(numbers[seed], from_real(1));
    });
}

// Gram and Schmidt's method on each aggregate's rows of the vectors, by a warp. One that depends on
// the earlier becomes zero. The triangles start as zeros.
KERNEL orthonormalize(Pattern members, T* vectors, u64 width, f64 least_share, T* triangles) {
    const u64 number = global_thread() / WARP;
    if (number >= members.rows) return;
    const Range own = members.row(number);
    T* triangle = triangles + number * width * width;
    auto for_each_row = [&](auto visit) {
        for (u64 at = own.start + threadIdx.x % WARP; at < own.end; at += WARP)
            visit(vectors + members.column(at) * width);
    };
    for (u64 column = 0; column < width; ++column) {
        auto length = [&] {
            f64 part = 0;
            for_each_row([&](T* row) { part = hypot(part, size_of(row[column])); });
            return from_lane(reduce_lanes(part, WARP, 1, [](f64 a, f64 b) { return hypot(a, b); }),
                             0);
        };
        const f64 before = length();
        for (u64 earlier = 0; earlier < column; ++earlier) {
            T along{};
            for_each_row(
                [&](T* row) { along = mul_add(conjugate(row[earlier]), row[column], along); });
            along = sum_lanes(along, WARP, 1);
            for_each_row([&](T* row) { row[column] = mul_add(-along, row[earlier], row[column]); });
            if (threadIdx.x % WARP == 0) triangle[earlier * width + column] = along;
        }
        const f64 after = length();
        const bool is_kept = after > least_share * before;
        for_each_row(
            [&](T* row) { row[column] = row[column] * from_real(Real(is_kept ? 1 / after : 0)); });
        if (threadIdx.x % WARP == 0 && is_kept)
            triangle[column * width + column] = from_real(Real(after));
    }
}

KERNEL list_tentative(Pattern owners, const T* basis, u64 width, Output output) {
    const u64 row = global_thread();
    if (row >= owners.rows) return;
    output.write_row(row, [&](auto put) {
        const Range own = owners.row(row);
        for (u64 at = 0; at < width * own.length(); ++at)
            if (!is_zero(basis[row * width + at]))
                put(owners.column(own.start) * width + at, basis[row * width + at]);
    });
}
