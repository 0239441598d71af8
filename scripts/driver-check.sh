#!/usr/bin/env bash
# Checks that a CUDA build runs without a driver, and names what is wrong with a bad one.
#
#   scripts/driver-check.sh COMMAND TOOLKIT
set -euo pipefail
command=$1 toolkit=$2 folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
export LD_LIBRARY_PATH=$folder
driver=$folder/libcuda.so.1

# The command must work on the CPU, and say these words when it is asked for a GPU.
says() {
    local status=0
    "$command" spmm stencil7:2 ones:1 >/dev/null
    "$command" spmm stencil7:2 ones:1 --device cuda 2>"$folder/said" || status=$?
    grep "$1" "$folder/said"
    [[ $status -eq 1 ]]
}

# A driver that starts with this status, has this version, and sees no GPU.
mock() {
    cc -shared -o "$driver" -x c - <<C
int cuInit(unsigned flags) { return $1; }
int cuDriverGetVersion(int *version) { *version = $2; return 0; }
int cuDeviceGetCount(int *count) { *count = 0; return 0; }
C
}

if readelf --dynamic "$command" | grep libcuda; then exit 1; fi
# A file that cannot be loaded hides any driver that this machine has.
touch "$driver"
says "no CUDA driver: .*libcuda.so.1"
cp "$toolkit/lib/stubs/libcuda.so" "$driver"
says "libcuda is the toolkit's stub"
mock 0 11080
says "supports only CUDA 11.8"
mock 0 12000
says "no CUDA device 0: the driver sees 0"
mock 4321 13000
says "reported error 4321"
