#!/usr/bin/env bash
# Runs a GPU bundle's tests. SPARLIN_TEST_DATA adds those on outside data.
#
#   gpu-bundle/run [FILTER...]         the suite on the CPU and the GPU, but for the huge operands
#   gpu-bundle/run --sanitize          the small GPU cases under memcheck and racecheck
#   gpu-bundle/run --blas [FOLDER]     the reference BLAS testers, which are in FOLDER or installed
#   gpu-bundle/run --mpi [FILTER...]   the distributed tests, in a bundle that has them
set -euo pipefail
bundle=$(cd "$(dirname "$0")" && pwd)
export SPARLIN_COMMAND="$bundle/sparlin"
skipped=(--skip beyond_32_bits)
[[ -n ${SPARLIN_TEST_DATA:-} ]] || skipped+=(--skip with_data)

if [[ ${1:-} == --mpi ]]; then
    exec "$bundle/distributed" --include-ignored "${skipped[@]}" "${@:2}"
elif [[ ${1:-} == --blas ]]; then
    exec "$bundle/judge.sh" "$bundle/libblas.so" "${@:2}"
elif [[ ${1:-} != --sanitize ]]; then
    timeout 60 "$bundle/released" --ignored
    exec timeout 300 "$bundle/suite" --include-ignored "${skipped[@]}" "$@"
fi

for tool in memcheck racecheck; do
    # A refused allocation is an API error that one test asks for.
    PROPTEST_CASES=4 timeout 900 compute-sanitizer --tool $tool --error-exitcode 1 \
        --report-api-errors no "$bundle/suite" --ignored --test-threads 1 \
        cuda::random_operands pitfalls::cuda contract::cuda spgemm::cuda blocks::cuda level3::cuda \
        incomplete::cuda parts::cuda masked::cuda sddmm::cuda stacked::cuda dense::cuda \
        sweep::cuda prepared::cuda::packed jacobi_sweeps::cuda cuda_replays \
        build::cuda edit::cuda picks::cuda pairs::cuda reduce::cuda semiring::cuda \
        structured::cuda batches::cuda narrow::cuda rotations::cuda \
        direct::cuda direct::calls::cuda direct::progress::cuda multigrid::cuda \
        --skip large_ --skip many --skip huge
done
