#!/bin/bash
# How long creel-resize --grow 1 takes, and whether random races all come out right.
# shellcheck source=common.bash
. "${0%/*}/common.bash"
# shellcheck source=../races.bash
. "$ROOT/t/races.bash"
QUEUE=${QUEUE:-10000} RACES=${RACES:-10000} SEED=${SEED:-1}

grow_time() {
	local medians
	medians=$(timer 101 creel-resize --job 1 --grow 1 , creel-resize --job 1 --shrink 1 | xargs)
	echo "$1 jobs waiting: creel-resize --grow 1 ${medians% *} ms, --shrink 1 ${medians#* } ms (medians)"
}

new_cluster --nodes 2 --cores 1
creel-submit -- sh -c ': >up; exec sleep 1d' >/dev/null
until [ -e up ]; do sleep 0.01; done
grow_time 0
# They wait for the node that job 1 keeps, each with a limit of its own so that none is a twin.
for ((i = 1; i <= QUEUE; i++)); do
	creel-submit -o /dev/null --select 1:host=n1 --time "$((i + 60))s" -- true
done >/dev/null
grow_time "$QUEUE"

new_cluster --nodes "$RACE_NODES" --cores 1
SECONDS=0
races "$RACES" "$SEED" >outcomes
echo "$RACES races with seed $SEED in $SECONDS s: no node leaked or booked twice, no disagreement"
awk '{ gsub(/_/, " ", $1); printf "  %s: %d, of which %d gained nodes\n", $1, $2, $3 }' outcomes
