#!/usr/bin/env bash
# Installs sparlin as users do, from its package and from git, and runs it outside the checkout.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd) outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
# Unoptimised, since the library is built four times.
export CARGO_TARGET_DIR=$checkout/target/install CARGO_PROFILE_DEV_OPT_LEVEL=0 CARGO_PROFILE_DEV_DEBUG=false
export CARGO_INCREMENTAL=0

# Installs the command from the source that the arguments name, and squares a matrix with it.
command_works() {
    cargo install --quiet --debug --locked --force --root . "$@"
    bin/sparlin spgemm stencil7:2 stencil7:2 -o square.mtx
    grep -x "8 8 56" square.mtx
    rm square.mtx
    bin/sparlin bench spgemm stencil27:6
}

cd "$checkout"
rm -rf "$CARGO_TARGET_DIR/package"
cargo package --quiet --locked --allow-dirty
cd "$outside"
cp "$CARGO_TARGET_DIR"/package/sparlin-*.crate package.tar.gz
bytes=$(wc -c <package.tar.gz)
echo "The package has $bytes bytes."
[[ $bytes -le 10000000 ]]
mkdir package
tar --extract --file package.tar.gz --directory package --strip-components 1

echo "The command, from the package."
command_works --path package

echo "The command, from git."
git init --quiet --bare repository
snapshot=(git -C "$checkout" --git-dir "$outside/repository" --work-tree . -c user.name=sparlin -c user.email=)
"${snapshot[@]}" add --all
"${snapshot[@]}" commit --quiet --message "The working tree"
command_works --git "file://$outside/repository" sparlin

echo "The README's program, on the package with no default features."
cargo new --quiet --vcs none program
cd program
cargo add --quiet sparlin --path ../package --no-default-features
cp ../package/Cargo.lock .
cp -r ../package/data .
sed -n '/^```rust$/,/^```$/{/```/!p}' ../package/README.md >src/main.rs
cargo run --quiet
if cargo tree --prefix none | grep -E '^(bzip2|clap|libloading|mpi|sysinfo|tar) '; then exit 1; fi
