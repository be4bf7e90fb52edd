#!/bin/bash
# usage: run.sh [FILE.bats...]
# Runs the test files side by side, and fails on any report from a sanitizer, since
# one from a daemon would fail no test by itself.
set -euo pipefail

(($#)) || set -- "${0%/*}"/*.bats
results=$(mktemp -d)
trap 'rm -rf "$results"' EXIT
chmod 1777 "$results"
export ASAN_OPTIONS=log_path=$results/sanitizer:verify_asan_link_order=0:detect_leaks=0
export UBSAN_OPTIONS=log_path=$results/sanitizer:print_stacktrace=1
export BATS_TEST_TIMEOUT=${BATS_TEST_TIMEOUT:-180}
unset MAKEFLAGS MAKELEVEL CFLAGS

run_file() {
	local tap=$1/${2//\//_}.tap start=$SECONDS
	if bats --tap --print-output-on-failure "$2" >"$tap" 2>&1 </dev/null; then
		echo "ok    $2 ($(grep -c '^ok' "$tap") tests, $((SECONDS - start)) s)"
		sed -n 's/^ok [0-9]* \(.*\) # skip/      skipped: \1:/p' "$tap"
	else
		grep -q '^not ok' "$tap" || echo "not ok $2 did not run to its end" >>"$tap"
		printf 'FAIL  %s\n%s\n' "$2" "$(grep -v '^ok' "$tap")"
	fi
}
export -f run_file

# Tests mostly wait, so there are more of them at once than processors.
# shellcheck disable=SC2016 # the inner shell expands them
printf '%s\0' "$@" | xargs -0 -n 1 -P "$(($(nproc) + 1))" bash -c 'run_file "$0" "$1"' "$results"

reports=$(find "$results" -name 'sanitizer.*' -print -exec cat {} \;)
[ -z "$reports" ] || printf 'not ok sanitizers\n%s\n' "$reports" | tee "$results/sanitizers.tap"
cat "$results"/*.tap | awk '
	/^ok .* # skip/ { skipped++; next }
	/^ok / { passed++ }
	/^not ok / { failed++ }
	END {
		printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
		exit failed > 0 || passed == 0
	}'
