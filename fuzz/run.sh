#!/usr/bin/env bash
# Fuzzes every parser at once, for $1 seconds (600 by default). Needs `cargo install cargo-fuzz`.
set -euo pipefail
cd "$(dirname "$0")"

# Without a sanitizer, cargo-fuzz works on stable Rust.
cargo fuzz build --sanitizer none --codegen-units 16
fuzzers=()
for target in $(cargo fuzz list); do
  mkdir -p "corpus/$target"
  cargo fuzz run --sanitizer none --codegen-units 16 "$target" "corpus/$target" "seeds/$target" -- \
    -seed=1 -timeout=60 -max_total_time="${1:-600}" 2>&1 | tail -n 30 | sed "s/^/$target: /" &
  fuzzers+=($!)
done
status=0
for fuzzer in "${fuzzers[@]}"; do wait "$fuzzer" || status=1; done
exit $status
