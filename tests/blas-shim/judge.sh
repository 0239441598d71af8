#!/usr/bin/env bash
# Runs the reference BLAS testers on a built shim.
#
#   judge.sh LIBBLAS.SO [FOLDER]   FOLDER has the testers of Debian's libblas-test, and their inputs
set -euo pipefail
testers=$(realpath "${2:-/usr/lib/$(uname -m)-linux-gnu/blas}")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp "$1" "$work/libblas.so.3"
cd "$work"
# Binding every name at the start shows that the shim has them all.
export LD_LIBRARY_PATH=$work${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH} LD_BIND_NOW=1
ldd "$testers/xblat1d" | grep -F "$work/libblas.so.3" >/dev/null

for type in s d c z; do
    "$testers/xblat1$type" >"${type}blat1.out" &
    jobs+=($!)
    for level in 2 3; do
        "$testers/xblat$level$type" <"$testers/${type}blat$level.in" &
        jobs+=($!)
    done
done
for job in "${jobs[@]}"; do wait "$job"; done

# The testers exit with zero whatever they find, so each routine must be seen to pass.
count() { grep -c -- "$1" "$2" || true; }
for report in ?blat?.out; do
    if [[ $report == ?blat1.out ]]; then
        routines=$(count 'Test of subprogram' "$report")
        passed=("$(count '- PASS -' "$report")")
    else
        routines=$(count ' T PUT F FOR NO TEST' "$testers/${report/.out/.in}")
        passed=("$(count 'PASSED THE COMPUTATIONAL TESTS' "$report")")
        passed+=("$(count 'PASSED THE TESTS OF ERROR-EXITS' "$report")")
    fi
    echo "$report: ${passed[*]} of $routines routines passed"
    for found in "${passed[@]}"; do
        ((routines > 0 && found == routines)) || { cat "$report"; exit 1; }
    done
done
