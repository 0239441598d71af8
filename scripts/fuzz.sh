#!/usr/bin/env bash
# Fuzzes each target under AddressSanitizer. It needs cargo-fuzz and a nightly toolchain.
#
#   scripts/fuzz.sh [SECONDS [TARGET...]]   ten minutes for each of the three by default
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-600} targets=("${@:2}")
[[ ${#targets[@]} -gt 0 ]] || targets=(reader arrays level3)

for target in "${targets[@]}"; do
    corpus=("fuzz/corpus/$target") options=(-max_len=512 -len_control=0)
    mkdir -p "${corpus[0]}"
    if [[ $target == reader ]]; then
        gzip -c data/poisson.mtx >"${corpus[0]}/gzip"
        tar -c data/poisson.mtx >"${corpus[0]}/tar"
        for name in table.csv vector.npy matrix.npz graph.edges; do
            cargo run --quiet -- convert stencil7:2 -o "${corpus[0]}/$name"
        done
        corpus+=(data ${SPARLIN_TEST_DATA:+"$SPARLIN_TEST_DATA/matrix-market"})
        options=(-max_len=4096)
    fi
    cargo +nightly fuzz run --codegen-units 16 "$target" "${corpus[@]}" -- \
        -max_total_time="$seconds" -timeout=10 -print_final_stats=1 "${options[@]}"
done
