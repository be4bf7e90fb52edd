#!/bin/bash
# Node daemons: what they cost while jobs just run, and how long a wide job takes.
set -euo pipefail

BUILD=${BUILD:-$(cd "${0%/*}/../.." && pwd)/build}
PATH=$BUILD/bin:$PATH
NODES=200 ROUNDS=11 IDLE=15
work=$(mktemp -d)
trap 'creel-cancel --all &>/dev/null; creel-local stop &>/dev/null; rm -rf "$work"' EXIT
cd "$work"
export CREEL_SPOOL=$work/spool CREEL_CONF=$work/creel.conf
echo "state_dir = \"$work/state\"" >"$CREEL_CONF"
creel-local start --nodes $NODES --cores 1 >/dev/null

# median_ms COMMAND...
median_ms() {
	local start
	for _ in $(seq $ROUNDS); do
		start=$EPOCHREALTIME
		"$@" >/dev/null
		echo "$start $EPOCHREALTIME"
	done | awk '{ printf "%.0f\n", ($2 - $1) * 1000 }' | sort -n | sed -n "$((ROUNDS / 2 + 1))p"
}

# The nanoseconds of CPU that the daemons and their shepherds have used.
cpu_used() {
	local daemons
	daemons=$(creel-local status -H -o name,pid | awk '$1 ~ /^n[0-9]/ { print $2 }' | paste -sd,)
	# shellcheck disable=SC2016 # awk expands it
	ps -o pid= -p "$daemons" --ppid "$daemons" | sed 's|^ *\(.*\)|/proc/\1/schedstat|' |
		xargs awk '{ sum += $1 } END { printf "%.0f", sum }'
}

wide=(creel-submit --wait -N "$NODES" -o /dev/null)
echo "a job on $NODES nodes of this host, submit to end: $(median_ms "${wide[@]}" -- true) ms"
echo "the same with --each-node: $(median_ms "${wide[@]}" --each-node -- true) ms"

creel-submit -N $NODES --each-node -o started -- sh -c 'echo; exec sleep 1000' >/dev/null
until [ -e started ] && [ "$(wc -l <started)" -eq $NODES ]; do sleep 0.1; done
sleep 1
before=$(cpu_used)
sleep $IDLE
echo "CPU of a daemon and a shepherd while the job runs: $((($(cpu_used) - before) / NODES / IDLE / 1000)) microseconds a second"
creel-cancel --all >/dev/null
creel-wait --all 2>/dev/null || true
