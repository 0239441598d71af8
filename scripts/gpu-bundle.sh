#!/usr/bin/env bash
# Builds gpu-bundle/: the command and the test suite with the CUDA backend, and a script that runs
# them on a machine that has a GPU and no Rust. This machine needs no GPU.
set -euo pipefail
cd "$(dirname "$0")/.."
export CUDA_LIBRARY_PATH="${CUDA_LIBRARY_PATH:-$(scripts/cuda-toolkit.sh)}"

suite=$(cargo test --features cuda --test suite --no-run --message-format=json-render-diagnostics |
    sed -n 's|.*"executable":"\([^"]*/suite-[^"]*\)".*|\1|p')
cargo build --release --features cuda

mkdir -p gpu-bundle
strip -o gpu-bundle/suite "$suite"
strip -o gpu-bundle/sparlin "${CARGO_TARGET_DIR:-target}/release/sparlin"
cp scripts/gpu-tests.sh gpu-bundle/run
du -sh gpu-bundle
