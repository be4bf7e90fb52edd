#!/bin/bash
# ALPS, played by the stand-in: 150 jobs that end together, and a 10,000-node inventory.
set -euo pipefail

BUILD=${BUILD:-$(cd "${0%/*}/../.." && pwd)/build}
PATH=$BUILD/bin:$BUILD/t/tools:$PATH
JOBS=150 LINGER=3 NODES=10000
work=$(mktemp -d)
trap 'creel-local stop &>/dev/null; rm -rf "$work"' EXIT
cd "$work"

# cray NAME NIDS CREEL.CONF-LINE
cray() {
	export CREEL_SPOOL=$work/$1/spool CREEL_CONF=$work/$1/creel.conf APBASIL_DIR=$work/$1
	mkdir "$1"
	echo "$2" >"$1/nodes"
	printf '%s\n' "state_dir = \"$work/$1\"" "apbasil = \"$BUILD/t/tools/apbasil\"" "$3" >"$CREEL_CONF"
	printf '%s\n' "nodes: [{names: login}]" "alps: {login_nodes: login}" >cluster.yaml
}

start() {
	creel-local start --config cluster.yaml &>/dev/null
	until creel-nodes nid00001 &>/dev/null; do sleep 0.01; done
}

seconds_since() { awk "BEGIN { printf \"%.2f\", $EPOCHREALTIME - $1 }"; }

# The first request of each job is sent at once, so jitter shows only in the later ones.
request_rates() {
	awk '$3 == "RELEASE" { at[n++] = $1; if (seen[$4]++) again[m++] = $1 }
	function peak(time, count,    first, last, most) {
		for (first = last = 0; last < count; last++) {
			while (time[last] - time[first] >= 100000)
				first++
			most = last - first + 1 > most ? last - first + 1 : most
		}
		return most * 10
	}
	END {
		printf "%d requests, %d/s; in the busiest 0.1 s, %d/s, or %d/s of retries\n",
			n, n * 1e6 / (at[n - 1] - at[0]), peak(at, n), peak(again, m)
	}' "$APBASIL_DIR/log"
}

# end_together NAME CREEL.CONF-LINE
end_together() {
	local began
	cray "$1" "1-$JOBS" "$2"
	echo $LINGER >"$1/linger"
	start
	exec 9>gate
	flock 9
	# shellcheck disable=SC2016 # the job's shell expands it
	creel-submit --array "1-$JOBS" -o /dev/null -- \
		sh -c ': >"$APBASIL_DIR/up.$CREEL_TASK_ID"; exec flock -s gate true' >/dev/null
	until (($(find "$1" -name 'up.*' | wc -l) == JOBS)); do sleep 0.1; done
	began=$EPOCHREALTIME
	exec 9>&-
	creel-wait 1
	echo "$JOBS jobs end together, ALPS holds each for $LINGER s, $1: all free in $(seconds_since "$began") s"
	echo "  $(request_rates)"
	creel-local stop &>/dev/null
}

# The reply is made beforehand, so that the stand-in's own work is left out.
inventory() {
	local began
	cray inventory "1-$NODES" ""
	apbasil <<<'<BasilRequest protocol="1.4" method="QUERY" type="INVENTORY"/>' >inventory/reply
	echo "INVENTORY* file reply" >inventory/script
	began=$EPOCHREALTIME
	start
	echo "a new cluster has $NODES nodes from ALPS in $(seconds_since "$began") s"
	began=$EPOCHREALTIME
	creel-alps-release --orphans
	echo "their inventory ($(du -m inventory/reply | cut -f1) MB) is read in $(seconds_since "$began") s"
}

end_together defaults ""
end_together no-jitter "alps_release_jitter = 0"
inventory
