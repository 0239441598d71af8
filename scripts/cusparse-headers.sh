#!/usr/bin/env bash
# Prints a folder for CUDA 12 and one for CUDA 13, whose include/ has cusparse.h and what that needs.
# Installs them first if need be, without the libraries.
set -euo pipefail

for version in 12.4 13.0; do
    folder="${XDG_CACHE_HOME:-$HOME/.cache}/sparlin/cusparse-$version"
    [[ -d $folder/targets ]] ||
        micromamba create --yes --no-deps --prefix "$folder" --channel conda-forge \
            "cuda-version=$version" libcusparse-dev cuda-{cudart-dev,crt-dev,cccl}_linux-64 >&2
    echo "$folder/targets/x86_64-linux"
done
