#!/usr/bin/env bash
# Runs the suite, and the command that it starts, under AddressSanitizer. It needs a nightly toolchain.
set -euo pipefail
cd "$(dirname "$0")/.."

# Tests ask for absurd sizes, and expect a refusal.
export ASAN_OPTIONS=allocator_may_return_null=1 RUSTFLAGS=-Zsanitizer=address
export CARGO_PROFILE_DEV_DEBUG_ASSERTIONS=true CARGO_PROFILE_DEV_OVERFLOW_CHECKS=true
# The model checker switches stacks behind the sanitizer's back.
cargo +nightly test --test suite --target "$(rustc --print host-tuple)" --target-dir target/asan \
    -- --skip scheduler:: "$@"
