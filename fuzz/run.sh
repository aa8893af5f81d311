#!/usr/bin/env bash
# Fuzzes each parser for $1 seconds (600 by default), one to a core. Needs `cargo install cargo-fuzz`.
set -euo pipefail
cd "$(dirname "$0")"

# Without a sanitizer, cargo-fuzz works on stable Rust.
cargo fuzz build --sanitizer none --codegen-units 16

fuzz() {
  set -o pipefail
  mkdir -p "corpus/$2"
  cargo fuzz run --sanitizer none --codegen-units 16 "$2" "corpus/$2" "seeds/$2" -- \
    -seed=1 -timeout=60 -max_total_time="$1" 2>&1 | tail -n 30 | sed "s/^/$2: /"
}
export -f fuzz
cargo fuzz list | xargs -n 1 -P "$(getconf _NPROCESSORS_ONLN)" bash -c 'fuzz "$@"' _ "${1:-600}"
