#!/usr/bin/env bash
# sanitize.sh address: the tests that need no GPU, under AddressSanitizer and UBSan.
# sanitize.sh thread: the tests of the commands that sample in threads, under ThreadSanitizer.
# It needs what `setup.sh tools` and `setup.sh sanitizers` install. Further arguments go to ctest.
set -euo pipefail
cd "$(dirname "$0")/.."

kind=${1:-}
case $kind in
  address) targets=(all) choice=(--label-exclude gpu) ;;
  thread)
    targets=(assay nvidia-ml nvml470 nvml535 cuda)
    choice=(--tests-regex '^test_(exporter|top|soak|test_command|run_command)$')
    ;;
  *) echo "usage: $0 address|thread [CTEST ARGUMENTS...]" >&2 && exit 2 ;;
esac
shift
[ -x .deps/clang++ ] || { echo "sanitize: its compiler is missing; run scripts/setup.sh sanitizers" >&2; exit 2; }

cmake --preset "$kind" --log-level=WARNING
cmake --build "build-$kind" --target "${targets[@]}"

# assay outlives a worker that a sanitizer ends, and a test may expect a failure, so only files show every report.
# Some tests run as another user.
reports=$(mktemp -d)
trap 'rm -rf "$reports"' EXIT
chmod 1777 "$reports"
for variable in ASAN_OPTIONS UBSAN_OPTIONS TSAN_OPTIONS; do
  export "$variable=${!variable:+${!variable}:}log_path=$reports/report"
done
UBSAN_OPTIONS+=:print_stacktrace=1

status=0
ctest --test-dir "build-$kind" "${choice[@]}" --no-tests=error --timeout 1800 --output-on-failure \
  --parallel "${CTEST_PARALLEL_LEVEL:-$(nproc)}" "$@" || status=1

shopt -s nullglob
found=("$reports"/*)
[ ${#found[@]} = 0 ] || { tail -v -n +1 "${found[@]}" >&2; status=1; }
echo "sanitize: ${#found[@]} processes wrote reports under the $kind sanitizer"
exit $status
