#!/usr/bin/env bash
# Builds gpu-bundle/: the command and the tests with the CUDA backend, and a script that runs them on
# a machine that has a GPU and no Rust. This machine needs no GPU.
#
#   scripts/gpu-bundle.sh [--mpi]   `--mpi` adds the distributed tests, and needs MPI on both machines
set -euo pipefail
cd "$(dirname "$0")/.."
features=cuda tests=(suite released)
[[ ${1:-} != --mpi ]] || features+=,mpi tests+=(distributed)
export CARGO_PROFILE_DEV_DEBUG_ASSERTIONS=true CARGO_PROFILE_DEV_OVERFLOW_CHECKS=true

built=$(cargo test --features $features "${tests[@]/#/--test=}" --no-run \
    --message-format=json-render-diagnostics)
cargo build --release --features $features
cargo build --package blas-shim --features cuda

mkdir -p gpu-bundle
for name in "${tests[@]}"; do
    strip -o "gpu-bundle/$name" "$(sed -n "s|.*\"executable\":\"\([^\"]*/$name-[^\"]*\)\".*|\1|p" <<<"$built")"
done
strip -o gpu-bundle/sparlin "${CARGO_TARGET_DIR:-target}/release/sparlin"
strip -o gpu-bundle/libblas.so "${CARGO_TARGET_DIR:-target}/debug/libblas.so"
cp tests/blas-shim/judge.sh gpu-bundle
cp scripts/gpu-tests.sh gpu-bundle/run
du -sh gpu-bundle
