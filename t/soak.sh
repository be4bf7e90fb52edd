#!/bin/bash
# usage: soak.sh [JOBS [KILLS [SEED]]]
# Runs jobs, with resizes and cancels, on a cluster of its own, and meanwhile kills its
# scheduler, node daemons and shepherds KILLS times, and some commands besides.
# The verdict rests on what the jobs themselves logged. After a failure, all is kept.
set -euo pipefail

JOBS=${1:-100000} KILLS=${2:-1000} SEED=${3:-$RANDOM}
NODES=4 CORES=4 USERS=4 BATCH=25

here=$(cd "${0%/*}" && pwd)
BUILD=${BUILD:-$here/../build}
PATH=$BUILD/bin:$BUILD/t/tools:$PATH
work=$(mktemp -d)
cd "$work"
# Only what is started from here on has this in its environment.
export CREEL_SPOOL=$work/spool
printf '%s = "%s"\n' state_dir "$work/state" tmp_dir "$work" >creel.conf
export CREEL_CONF=$work/creel.conf
unset CREEL_JOB_ID

own_processes() { grep -lsFxz "CREEL_SPOOL=$work/spool" /proc/[0-9]*/environ | cut -d/ -f3; }

stop_all() {
	local pids
	: >stop
	export -n CREEL_SPOOL
	while pids=$(own_processes || true) && [ -n "$pids" ]; do
		# shellcheck disable=SC2086 # one word for each process
		kill -KILL $pids 2>/dev/null || true
	done
	wait
}

supervise() {
	until [ -e stop ]; do "$@" || [ $? = 137 ] || sleep 0.1; done >>daemons.log 2>&1
}

# victims NAME: a shepherd's child has its name until it execs, but is the job itself.
victims() {
	local pid name parent
	for pid in $(own_processes); do
		read -r _ name _ parent _ <"/proc/$pid/stat" && [ "$name" = "($1)" ] &&
			read -r name <"/proc/$parent/comm" && [ "$name" != creel-shepherd ] && echo "$pid"
	done 2>/dev/null
}

kill_one() {
	local names=(creel-sched creel-noded creel-noded creel-shepherd creel-shepherd) name pids
	name=${names[RANDOM % ${#names[@]}]}
	mapfile -t pids < <(victims "$name")
	((${#pids[@]} > 0)) && kill -KILL "${pids[RANDOM % ${#pids[@]}]}" 2>/dev/null &&
		echo "killed $name" >>ledger
}

# Reads a line for each job that is submitted, and spreads the kills over them.
killer() {
	local seen=0 killed=0
	RANDOM=$SEED
	while read -r; do
		((++seen % 10000)) || echo "$seen jobs submitted, $killed kills" >&2
		while ((killed < seen * KILLS / JOBS)); do
			if kill_one; then ((++killed)); fi
		done
	done
}

# insist COMMAND...: now and then kills it within its first moments, and so runs it again.
insist() {
	local status=0
	if ((RANDOM % (JOBS / KILLS + 1) == 0)); then
		timeout --foreground -s KILL "$((1 + RANDOM % 40))e-4" "$@" >"said.$user" || status=$?
		[ $status = 137 ] || [ $status = 124 ] || return $status
		[ $status = 124 ] || echo "killed $1" >>ledger
	fi
	"$@" >"said.$user"
}

# submit NAME: leaves the job's id in $id.
submit() {
	local cores=$((1 + RANDOM % 8 / 6)) stay=$((RANDOM % 8 ? 0 : RANDOM % 50))
	local status=$((RANDOM % 4 ? 0 : 1 + RANDOM % 100)) options=() command=()
	case $((RANDOM % 50)) in
	0) options=(-N 2 --each-node) ;;
	1)
		options=(-N 1-3 --each-node) stay=100
		command=("for change in '--grow 1 --timeout 500ms' '--shrink 1'; do
			creel-resize \$change && echo resized >>ledger; done")
		;;
	esac
	insist creel-submit --key "$1" -c $cores -o /dev/null "${options[@]}" -- \
		"$BUILD/t/tools/witness" witnessed "$1" $cores $stay $status "${command[@]}"
	read -r id <"said.$user"
	echo "submitted $1 $id $status" >>ledger
}

cancel() {
	echo "cancelling $1" >>ledger
	if insist creel-cancel "$1" 2>/dev/null; then echo "cancelled $1" >>ledger; fi
}

# Submits every USERS-th job, a batch at a time, and notes how the batch ended.
user() {
	local user=$1 next=$1 batch=() id
	RANDOM=$((SEED + user))
	while ((next <= JOBS)); do
		for ((; next <= JOBS && ${#batch[@]} < BATCH; next += USERS)); do
			submit "job$next"
			batch+=("$id")
			echo
			((RANDOM % 20)) || cancel "${batch[-1 - RANDOM % 2 % ${#batch[@]}]}"
		done
		creel-wait --timeout 10m "${batch[@]}" 2>/dev/null || [ $? != 124 ]
		creel-stat -H -o id,state,exit,reason "${batch[@]}" >>outcomes
		batch=()
	done
}

cat >cluster.yaml <<END
nodes: {names: "n[1-$NODES]", cores: $CORES}
scheduler: {kill_grace: 10m, node_timeout: 10m, lost_timeout: 1d}
history: {max_jobs: 10000}
END
echo "soak: $JOBS jobs, $KILLS kills, seed $SEED, in $work"
creel-init --config cluster.yaml >/dev/null
trap stop_all EXIT
supervise creel-sched --watch &
for ((node = 1; node <= NODES; node++)); do supervise creel-noded --node "n$node" & done
for ((user = 1; user <= USERS; user++)); do user "$user" & done | killer

creel-check >check.log || { cat check.log && exit 1; }
awk -v jobs="$JOBS" -v cores=$CORES -f "$here/soak.awk" ledger outcomes witnessed
stop_all
trap - EXIT
rm -rf "$work"
