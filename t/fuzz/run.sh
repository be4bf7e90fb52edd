#!/bin/bash
# usage: run.sh [TARGET...]
# Builds each target with libFuzzer, ASan and UBSan, and runs it for $FUZZ_SECONDS.
# Under $BUILD/fuzz are the corpus, which grows from run to run, and any input that fails.
set -euo pipefail

cd "${0%/*}/../.."
tests=$PWD/t out=$(realpath -m "${BUILD:-build}/fuzz")
(($#)) || { set -- t/fuzz/*.c && set -- "${@##*/}" && set -- "${@%.c}"; }
# Adding 0 to a null pointer, as a loop over an empty array does, is harmless.
checks='-fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow'
make -s -j"$(nproc)" BUILD="$out" CC=clang LDFLAGS=-fsanitize=fuzzer "${@/#/$out/t/fuzz/}" \
	CFLAGS="-O1 -g $checks -fno-sanitize-recover=all"

# seed TARGET: in seeds/TARGET, a line of "--" parts one input from the next.
seed() {
	local journal=("$tests"/stored/spool/journal/{*.pack,*/[0-9]*})
	case $1 in
	apply)
		cut -d' ' -f5- "${journal[@]}" | sed 's/ [^ ]*$//; s/^set .*/+cancel job=1/' | uniq >seed
		for lines in {10..70..3}; do head -"$lines" seed >"seed$lines"; done
		;;
	journal) sed 's/ [^ ]*$//' "${journal[@]}" | split -l 1 ;;
	checkpoint) sed '$d' "$tests/stored/state" >seed ;;
	jobfile) cp "$tests"/jobfiles/* . ;;
	site) cp "$tests"/import/* "$tests/../conf/cluster.yaml" . ;;
	body) printf 'creel body 1\n\0\0\0\1' >seed && truncate -s 200 seed ;;
	*) csplit -s --suppress-matched "$tests/fuzz/seeds/$1" '/^--$/' '{*}' ;;
	esac
}

status=0
for target; do
	mkdir -p "$out/corpus/$target"
	(cd "$out/corpus/$target" && seed "$target")
	if (cd "$out" && "t/fuzz/$target" -max_total_time="${FUZZ_SECONDS:-10}" -timeout=20 \
		-artifact_prefix="$out/$target-" "corpus/$target" >"$target.log" 2>&1); then
		echo "ok    $target: $(tail -1 "$out/$target.log")"
	else
		echo "FAIL  $target: see $out/$target.log"
		status=1
	fi
done
exit $status
