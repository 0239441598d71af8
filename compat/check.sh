#!/usr/bin/env bash
# Fails if anything that was released is gone or changed, or if anything new is not yet listed.
# Needs what `--all-features` needs, and a C compiler.
#
#   compat/check.sh [--add]   `--add` lists what is new, and never takes a line away
set -euo pipefail
cd "$(dirname "$0")/.."
export LC_ALL=C
target=${CARGO_TARGET_DIR:-target} add=${1:-} status=0

rust_api() {
    RUSTDOC=$PWD/compat/listing/rustdoc cargo rustdoc --quiet --locked --lib --all-features \
        -- -Z unstable-options --output-format json &&
        cargo run --quiet --locked --manifest-path compat/listing/Cargo.toml \
            --target-dir "$target/listing" --example listing -- "$target/doc/sparlin.json"
}

# A line for each declaration. capi/tests/cpu.sh holds the library's symbols to the same header.
c_api() {
    grep -v '^#include' capi/include/sparlin.h | cc -E -P -x c - | tr -s ' \n' ' ' |
        perl -pe 's/\s*((?:[^;{]|\{[^}]*\})*;)\s*/$1\n/g'
}

for surface in rust_api c_api; do
    listed=compat/$surface.txt
    today=$($surface | sort -u)
    [[ $add != --add ]] || sort -u -o "$listed" "$listed" - <<<"$today"
    differences=$(comm -23 "$listed" - <<<"$today" | sed 's/^/removed or changed: /'
        comm -13 "$listed" - <<<"$today" | sed 's/^/not listed: /')
    [[ -z $differences ]] || { echo "$differences"; status=1; }
done

sha256sum --check --quiet --strict compat/released.sha256 || status=1
exit $status
