#!/usr/bin/env bash
# fuzz.sh [SECONDS] [TARGET...]: runs libFuzzer on each target, or on all, for so long each (30 s).
# The targets are the folders of tests/fuzz/seeds. It needs `scripts/setup.sh sanitizers`.
# What it learns, its logs and the inputs that break a parser stay in build-address/fuzz/TARGET.
set -euo pipefail
cd "$(dirname "$0")/.."

seconds=30
if [[ ${1:-} =~ ^[1-9][0-9]*$ ]]; then
  seconds=$1
  shift
fi
mapfile -t known < <(ls tests/fuzz/seeds)
[ $# -gt 0 ] || set -- "${known[@]}"
for target in "$@"; do
  [[ " ${known[*]} " == *" $target "* ]] || { echo "fuzz: unknown target '$target'; choose from ${known[*]}" >&2 && exit 2; }
done

cmake --preset address --log-level=WARNING
cmake --build build-address --target fuzzer

status=0
for target in "$@"; do
  folder=build-address/fuzz/$target
  mkdir -p "$folder/corpus"
  if ASSAY_FUZZ_TARGET=$target build-address/tests/fuzz/fuzzer -max_total_time="$seconds" -max_len=8192 \
    -len_control=0 -timeout=20 -artifact_prefix="$folder/" "$folder/corpus" "tests/fuzz/seeds/$target" >"$folder/log" 2>&1; then
    echo "$target: $(grep '^Done ' "$folder/log")"
  else
    echo "$target: FAILED; see $folder/log"
    status=1
  fi
done
exit $status
