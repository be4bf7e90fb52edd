#!/bin/bash
# Node daemons: how long a wide job takes, and what they cost while it just runs.
# shellcheck source=common.bash
. "${0%/*}/common.bash"

NODES=200 IDLE=15
daemons() { creel-local status -H -o name,pid | awk '$1 ~ /^n[0-9]/ { print $2 }' | paste -sd,; }
new_cluster --nodes $NODES --cores 1

wide=(creel-submit --wait -N "$NODES" -o /dev/null)
echo "a job on $NODES nodes of this host, submit to end: $(timer 11 "${wide[@]}" -- true) ms"
echo "the same with --each-node: $(timer 11 "${wide[@]}" --each-node -- true) ms"

creel-submit -N $NODES --each-node -o started -- sh -c 'echo; exec sleep 1000' >/dev/null
until [ -e started ] && [ "$(wc -l <started)" -eq $NODES ]; do sleep 0.1; done
sleep 1
read -ra processes < <(ps -o pid= -p "$(daemons)" --ppid "$(daemons)" | xargs)
before=$(cpu_used "${processes[@]}")
sleep $IDLE
echo "CPU of a daemon and a shepherd while the job runs:" \
	"$((($(cpu_used "${processes[@]}") - before) / NODES / IDLE / 1000)) microseconds a second"

# Daemons poll a spool that is mounted over a network, and each call is then a round trip.
if ! command -v strace >/dev/null; then
	echo "strace is not installed, so the daemons' calls were not counted" >&2
	exit
fi
stop_cluster
touch "$CREEL_SPOOL/mounted"
creel-local start >/dev/null
sleep 8 # they slow down for this long
timeout $IDLE strace -qy -o trace -e trace=%file,%desc -p "$(daemons)" || (($? == 124))
echo "calls on a networked spool by $NODES idle daemons:" \
	"$(($(spool_calls trace) / IDLE)) a second"
