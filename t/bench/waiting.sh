#!/bin/bash
# What 200 creel-waits cost, and how long creel-resize --grow 1 takes.
set -euo pipefail

BUILD=${BUILD:-$(cd "${0%/*}/../.." && pwd)/build}
PATH=$BUILD/bin:$PATH
WAITERS=200 IDLE=45 GROWS=51 CHURN=${CHURN:-1000} QUEUE=${QUEUE:-10000}
work=$(mktemp -d)
export CREEL_SPOOL=$work/spool CREEL_CONF=$work/creel.conf
trap '{ creel-cancel --all; creel-wait --all; creel-local stop; } &>/dev/null || true; rm -rf "$work"' EXIT
cd "$work"
echo "state_dir = \"$work/state\"" >"$CREEL_CONF"
creel-local start --nodes 2 --cores 1 &>/dev/null

submit_many() { for ((i = 0; i < $1; i++)); do creel-submit -o /dev/null "${@:2}" -- true; done; }
churn() { submit_many "$CHURN" | creel-wait -; }
waiters_nanoseconds() { awk '{ sum += $1 } END { printf "%.0f", sum }' "${schedstats[@]}"; }

# waiters_cost LABEL COMMAND...
waiters_cost() {
	local before begun=$EPOCHREALTIME
	before=$(waiters_nanoseconds)
	"${@:2}"
	awk "BEGIN { printf \"$WAITERS waiters, $1: %.0f ms of CPU in %.1f s\n\",
		($(waiters_nanoseconds) - $before) / 1e6, $EPOCHREALTIME - $begun }"
}

grow_time() {
	local begun
	for ((i = 0; i < GROWS; i++)); do
		begun=${EPOCHREALTIME/./}
		creel-resize --job "$grower" --grow 1 >/dev/null
		echo $((${EPOCHREALTIME/./} - begun))
		creel-resize --job "$grower" --shrink 1 >/dev/null
	done | sort -n | awk -v label="$1" -v middle=$((GROWS / 2 + 1)) \
		'NR == middle { printf "creel-resize --grow 1, %s: median %.1f ms\n", label, $1 / 1000 }'
}

schedstats=()
for id in $(submit_many $WAITERS --hold); do
	creel-wait "$id" 2>/dev/null &
	schedstats+=("/proc/$!/schedstat")
done
sleep 1
waiters_cost idle sleep $IDLE
waiters_cost "while $CHURN other jobs run" churn
creel-cancel --all
wait

grower=$(creel-submit -- sh -c ': >up; exec sleep 1d')
until [ -e up ]; do sleep 0.01; done
grow_time "nothing waiting"
submit_many "$QUEUE" --select "1:host=$(creel-stat -H -o nodes "$grower")" >/dev/null
grow_time "$QUEUE waiting"
