#!/usr/bin/env bash
# Builds the C library, and installs it with its headers and its pkg-config file.
#
#   capi/install.sh PREFIX [--cuda] [--debug]
set -euo pipefail
usage() { echo "usage: $0 PREFIX [--cuda] [--debug]" >&2; exit 2; }
[[ $# -ge 1 && $1 != -* ]] || usage
prefix=$1 capi=$(dirname "$0") profile=release features=""
for option in "${@:2}"; do
    case $option in
        --cuda) features=cuda ;;
        --debug) profile=dev ;;
        *) usage ;;
    esac
done

built=$(cargo build --locked --manifest-path "$capi/Cargo.toml" --profile $profile \
    --features "$features" --message-format=json-render-diagnostics |
    sed -n 's|.*"\([^"]*\)/libsparlin\.a".*|\1|p')
version=$(sed -n 's|^version = "\(.*\)"|\1|p' "$capi/Cargo.toml")

install -d "$prefix/include" "$prefix/lib/pkgconfig"
install -m 644 "$capi"/include/*.h "$prefix/include"
install -m 644 "$built/libsparlin.a" "$prefix/lib"
install -m 755 "$built/libsparlin.so" "$prefix/lib"
sed "s|@VERSION@|$version|" "$capi/sparlin.pc.in" >"$prefix/lib/pkgconfig/sparlin.pc"
echo "installed sparlin $version in $prefix"
