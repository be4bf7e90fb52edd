#!/bin/bash
# What 200 creel-waits cost.
# shellcheck source=common.bash
. "${0%/*}/common.bash"
WAITERS=200 IDLE=45 CHURN=${CHURN:-1000}
new_cluster --nodes 2 --cores 1

submit_many() { for ((i = 0; i < $1; i++)); do creel-submit -o /dev/null "${@:2}" -- true; done; }
churn() { submit_many "$CHURN" | creel-wait -; }

# waiters_cost LABEL COMMAND...
waiters_cost() {
	local before begun=$EPOCHREALTIME
	before=$(cpu_used "${waiters[@]}")
	"${@:2}"
	awk "BEGIN { printf \"$WAITERS waiters, $1: %.0f ms of CPU in %.1f s\n\",
		($(cpu_used "${waiters[@]}") - $before) / 1e6, $EPOCHREALTIME - $begun }"
}

waiters=()
for id in $(submit_many $WAITERS --hold); do
	creel-wait "$id" 2>/dev/null &
	waiters+=($!)
done
sleep 1
waiters_cost idle sleep $IDLE
waiters_cost "while $CHURN other jobs run" churn
creel-cancel --all
wait
