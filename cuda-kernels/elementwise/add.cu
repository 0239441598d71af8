// The values of α·A + β·B, from the script that `add_pattern.cu` wrote.
// Variants: scalar width

#include "matrix.cuh"
#include "scalar.cuh"
#include "script.cuh"

struct Addends {
    Coefficient alpha;
    const T* a;
    Coefficient beta;
    const T* b;
};

struct Terms {
    T first, last;

    // Negative zero changes nothing that it is added to.
    DEVICE T sum(NearSources from, T alpha, T beta) const {
        return (from.in_a ? scale(alpha, first) : -T{}) + (from.in_b ? scale(beta, last) : -T{});
    }
};

KERNEL __launch_bounds__(BLOCK, 5) add_values(Script script, Addends addends, T* values) {
    const T alpha = addends.alpha.get(), beta = addends.beta.get();
    const Both<T> given = script.in_own_tile(addends.a, addends.b);
    script.follow(
        [&](NearSources from) { return Terms{from.first(given), from.last(given)}; },
        [&](u64 at, NearSources from, Terms own) { values[at] = own.sum(from, alpha, beta); });
}

// Also writes the columns, and completes the offsets.
KERNEL __launch_bounds__(BLOCK, 4) add_entries(Script script, Addends addends, T* values, Pattern a,
                                               Pattern b, Indices offsets, Column* columns) {
    struct Entry {
        Terms terms;
        Column column;
    };
    const T alpha = addends.alpha.get(), beta = addends.beta.get();
    const Both<T> given = script.in_own_tile(addends.a, addends.b);
    const Both<Column> named = script.in_own_tile(a.columns, b.columns);
    script.follow(
        [&](NearSources from) {
            return Entry{{from.first(given), from.last(given)}, from.first(named)};
        },
        [&](u64 at, NearSources from, Entry entry) {
            values[at] = entry.terms.sum(from, alpha, beta);
            columns[at] = entry.column - Column(from.in_a ? a.base : b.base);
        });
    script.complete(offsets);
}
