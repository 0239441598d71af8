#!/usr/bin/env bash
# Compiles cuda-kernels/*.cu to cuda-kernels/ptx, in the variants that each source's header names.
#
#   scripts/ptx.sh [FAMILY...]   regenerate some families, or all
#   scripts/ptx.sh --check       fail unless the committed PTX is current and assembles
set -euo pipefail
cd "$(dirname "$0")/../cuda-kernels"
PATH="$(../scripts/cuda-toolkit.sh)/bin:$PATH"

# Prints one line of compiler arguments for each module of a family.
modules() {
    local family=$1 folder=$2 variants scalars=("") widths=("")
    variants=$(sed -n 's|^// Variants: ||p' "$family.cu")
    [[ $variants == *scalar* ]] && scalars=(f32 f64 c32 c64)
    [[ $variants == *half* ]] && scalars+=(f16 bf16)
    [[ $variants == *width* ]] && widths=(u32 u64)
    for scalar in "${scalars[@]}"; do
        for width in "${widths[@]}"; do
            echo "${scalar:+-DSCALAR=$scalar} ${width:+-DCOLUMN=$width} $family.cu" \
                "-o $folder/$family${scalar:+_$scalar}${width:+_$width}.ptx"
        done
    done
}

generate() {
    local folder=$1 families=("${@:2}")
    [[ ${#families[@]} -gt 0 ]] || families=(*.cu)
    for family in "${families[@]}"; do modules "${family%.cu}" "$folder"; done |
        xargs -P "$(nproc)" -L 1 nvcc -ptx -arch=compute_70 -std=c++17 -fmad=false \
            -Werror all-warnings -I include
    # libcu++ leaves unused globals whose names hash the checkout's path.
    sed -i '/^\.global .*_INTERNAL_/d' "$folder"/*.ptx
}

if [[ ${1:-} != --check ]]; then
    generate ptx "$@"
    exit
fi

fresh=$(mktemp -d)
trap 'rm -rf "$fresh"' EXIT
generate "$fresh"
diff --recursive --brief ptx "$fresh" || { echo "stale PTX: run scripts/ptx.sh" >&2; exit 1; }
for architecture in sm_70 sm_80 sm_90; do
    printf '%s\n' ptx/*.ptx | xargs -P "$(nproc)" -n 1 ptxas -arch=$architecture -o /dev/null
done
echo "the PTX matches its sources, and assembles for sm_70, sm_80 and sm_90"
