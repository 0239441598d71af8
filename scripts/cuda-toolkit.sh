#!/usr/bin/env bash
# Prints the folder of the CUDA toolkit that generates the PTX, installing it first if need be.
# The versions are exact, because the committed PTX must be reproducible. Needs no GPU.
set -euo pipefail

toolkit="${SPARLIN_CUDA_TOOLKIT:-${XDG_CACHE_HOME:-$HOME/.cache}/sparlin/cuda-12.4}"
if [[ ! -x "$toolkit/bin/nvcc" ]]; then
    if ! command -v micromamba >/dev/null; then
        echo "no nvcc in $toolkit: install micromamba, or set SPARLIN_CUDA_TOOLKIT" >&2
        exit 1
    fi
    micromamba create --yes --quiet --prefix "$toolkit" --channel conda-forge cuda-version=12.4 \
        cuda-nvcc-tools=12.4.131 cuda-nvcc-impl=12.4.131 cuda-cccl=12.4.127 \
        cuda-driver-dev cuda-cudart-dev >&2
fi
echo "$toolkit"
