#!/bin/bash
# Every command at three sizes, on three kinds of spool, without a scheduler and with one.
# KINDS, SIZES and MODES choose a subset. CLOCK=cpu reports CPU time, for a busy machine.
# shellcheck disable=SC2317 # functions are called by name
. "${0%/*}/common.bash"
bats_require_minimum_version() { :; }
# shellcheck source=../helpers.bash
. "$ROOT/t/helpers.bash"
# shellcheck source=../sandbox.bash
. "$ROOT/t/sandbox.bash"
# shellcheck source=../moosefs.bash
. "$ROOT/t/moosefs.bash"

export KINDS=${KINDS:-personal shared moosefs} SIZES=${SIZES:-empty medium large}
export MODES=${MODES:-calls alone scheduled} FIGURES=$work/figures work
BATS_TEST_TMPDIR=$work BATS_FILE_TMPDIR=$work/moosefs

chosen() { [[ " $2 " == *" $1 "* ]]; }

dimensions() {
	case $size in
	empty) nodes=10 waiting=0 finished=0 ;;
	medium) nodes=100 waiting=10000 finished=10000 ;;
	large) nodes=1000 waiting=100000 finished=1000000 ;;
	esac
}

# Only here1 and here2 get daemons.
site_yaml() {
	local set
	echo "nodes:"
	for ((set = 0; set < nodes / 10; set++)); do
		echo "  - {names: 'n[$((set * 10 + 1))-$((set * 10 + 10))]', cores: 32, sockets: 2, mem: 128gb,"
		echo "     gpus: $((set % 10 ? 0 : 4)), labels: {switch: s$set, rack: r$((set / 5))}}"
	done
	cat <<-EOF
		  - {names: 'here[1-2]', cores: 2}
		queues:
		  - {name: batch, nodes: 'n[1-$nodes]', node_group_key: [rack]}
		  - {name: short, nodes: 'n[1-$nodes]', max_time: 1h, priority: 10}
		  - {name: gpu, nodes: 'n[1-$nodes]'}
		  - {name: real, nodes: 'here[1-2]'}
		scheduler: {node_timeout: 1d, lost_timeout: 2d}
	EOF
}

# make_spool [--shared]
make_spool() {
	dimensions
	site_yaml >site.yaml
	creel-init "$@" --config site.yaml
	populate "$finished" "$waiting" 70000 200
}

# Without a scheduler, each submit says that there is none.
quietly() { "$@" 2>said || { tail -n 3 said >&2 && return 1; }; }

# row LABEL TIMER-ARGUMENT...: notes the figures of the last command that timer is given.
row() {
	local figures
	if [ "$mode" = calls ]; then
		quietly strace -fy -o trace -e trace=%file,%desc "${user[@]}" timer "${@:2}" >/dev/null
		figures=$(($(spool_calls trace) / runs))
	else
		figures=$(quietly "${user[@]}" timer -m "${@:2}" | tail -n 1)
	fi
	printf '%s\t' "$kind" "$size" "$mode" "$1" >>"$FIGURES"
	echo "${figures// /$'\t'}" >>"$FIGURES"
}

submit() { quietly "${user[@]}" creel-submit -o /dev/null "$@"; }

# The jobs ask for a whole node, and none is free.
one_job() {
	local runs=$runs first
	first=$(($(submit -c 32 -t 1h -- true) + 1))
	row "creel-submit" "$runs" creel-submit -c 32 -t 1h -- true
	row "qsub" "$runs" qsub -l select=1:ncpus=32,walltime=1:00:00 -- true
	row "creel-submit --key --after" -i $first "$runs" creel-submit -c 32 --key {} --after {} -- true
	row "creel-submit --dry-run" "$runs" creel-submit --dry-run -c 32 -t 1h -- true
	local each=(-i "$first" "$runs") others=(-i $((first + runs)) "$runs")
	row "creel-stat ID" "${each[@]}" creel-stat {}
	row "creel-stat -o state ID" "${each[@]}" creel-stat -o state {}
	row "qstat ID" "${each[@]}" qstat {}
	row "qstat -f ID" "${each[@]}" qstat -f {}
	row "creel-log ID" "${each[@]}" creel-log {}
	row "creel-alter --time" "${each[@]}" creel-alter --time 2h {}
	row "qalter" "${each[@]}" qalter -N renamed {}
	row "qhold" "${each[@]}" qhold {}
	row "qrls" "${each[@]}" qrls {}
	row "creel-cancel" "${each[@]}" creel-cancel {}
	row "qdel" "${others[@]}" qdel {}
	row "creel-stat, just ended" "${each[@]}" creel-stat {}
	row "creel-nodes NODE" "$runs" creel-nodes n7
	row "pbsnodes NODE" "$runs" pbsnodes n7
	row "creel-conf get KEY" "$runs" creel-conf get history.keep

	# An operator, on other people's jobs, all over the history and the queue.
	local user=()
	row "creel-stat, long ended" -s $((finished / runs)) "$runs" creel-stat {}
	runs=$((runs * 8))
	row "creel-alter --hold, scattered" -i $((finished + 1)) -s $((waiting / runs)) "$runs" \
		creel-alter --hold {}
}

running_job() {
	local runs=8 id
	row "creel-submit --wait" $runs creel-submit -q real -o /dev/null --wait -- true
	row "creel-run" $runs creel-run -q real -- true
	id=$(submit -q real --wait -- true)
	row "creel-wait, ended" $runs creel-wait "$id"
	id=$(submit -q real -- sleep 1h)
	eventually in_state "$id" running
	row "creel-run --job" $runs creel-run --job "$id" -- true
	CREEL_JOB_ID=$id row "pbsdsh" $runs pbsdsh -- true
	row "qsig" $runs qsig -s CONT "$id"
	local grow=(creel-resize --job "$id" --grow 1) shrink=(creel-resize --job "$id" --shrink 1)
	"${grow[@]}" >/dev/null
	row "creel-resize --grow" $runs "${shrink[@]}" , "${grow[@]}"
	row "pbs_release_nodes" 1 pbs_release_nodes -j "$id" -a
	creel-cancel "$id"
	eventually in_state "$id" cancelled
}

listings() {
	local runs=1 command
	for command in creel-stat "creel-stat --all" "creel-stat --user $("${user[@]}" id -u)" qstat \
		"qstat -Q" "qselect -s H" creel-nodes "pbsnodes -a" creel-psets creel-acct \
		"creel-sched --dry-run"; do
		# shellcheck disable=SC2086 # several words
		row "${command%% [0-9]*} *" $runs $command
	done
}

# These read or rewrite all of the history, so once is enough.
chores() {
	row "creel-log *" 1 creel-log
	row "creel-check *" 1 sh -c 'creel-check; [ $? -le 1 ]' # the made-up jobs lack bodies
	creel-conf set history.keep 15d >/dev/null
	row "creel-sched, forgetting *" 1 creel-sched
	((finished == 0)) || denied "no job 1 any more" creel-stat 1
}

measure() {
	local runs=32 daemons=() node
	submit -N 10 --exclusive -t 1d -- true >/dev/null
	creel-sched
	if mode=calls && chosen $mode "$MODES"; then
		runs=8 one_job
		listings
	fi
	if mode=alone && chosen $mode "$MODES"; then
		one_job
		listings
	fi
	if mode=scheduled && chosen $mode "$MODES"; then
		creel-sched --watch &
		daemons+=($!)
		for node in here1 here2; do
			creel-noded --node $node &
			daemons+=($!)
		done
		submit -q real -N 2 --wait -- true >/dev/null
		one_job
		running_job
		kill "${daemons[@]}"
		wait "${daemons[@]}" || true
	fi
}

personal() {
	local kind=personal user=()
	for size in $SIZES; do
		make_spool
		measure
		if mode=alone && chosen $mode "$MODES"; then chores; fi
		rm -r "$CREEL_SPOOL"
	done
}

# Inside the sandbox. MooseFS gets a copy of the shared spool, which is quicker than making one.
multiuser() {
	local user=(setpriv --reuid user1 --regid user1 --init-groups)
	cp "$BUILD"/bin/[pq]* "$BUILD"/t/bench/{timer,populate} /mnt/bin
	mkdir -m 755 /mnt/disk "$work/disk"
	mount --bind "$work/disk" /mnt/disk
	if [ -n "${MOOSEFS_PID-}" ]; then
		moosefs_mount /mnt/moosefs
		moosefs_one_copy /mnt/moosefs
	fi
	for size in $SIZES; do
		local -A spools=([shared]=/mnt/disk/$size [moosefs]=/mnt/moosefs/$size)
		export CREEL_SPOOL=${spools[shared]}
		use_spool "$CREEL_SPOOL"
		make_spool --shared
		if [ -n "${MOOSEFS_PID-}" ]; then cp -a "$CREEL_SPOOL" "${spools[moosefs]}"; fi
		for kind in shared ${MOOSEFS_PID:+moosefs}; do
			CREEL_SPOOL=${spools[$kind]}
			use_spool "$CREEL_SPOOL"
			if chosen "$kind" "$KINDS"; then measure; fi
			rm -rf /mnt/state/*
		done
	done
}

in_sandbox() {
	if ((EUID != 0)) || ! unshare --mount --net --pid --fork true 2>/dev/null; then
		echo "shared spools need root and namespaces, and were not measured" >&2
		return
	fi
	if chosen moosefs "$KINDS"; then
		mkdir "$BATS_FILE_TMPDIR"
		moosefs_start
		[ -n "$MOOSEFS_PID" ] || echo "MooseFS or /dev/fuse is missing: it was not measured" >&2
	fi
	sandboxed multiuser
}

report() {
	cat <<-EOF
		Mean ms of ${CLOCK:-elapsed} time at each size; then large over empty, by that and by elapsed median.
		Medium is 100 nodes, 10,000 waiting and 10,000 finished; large is 1,000, 100,000 and a million.
		Calls are those that name the spool or a file in it. With *, the work grows with the size.
	EOF
	awk -F '\t' -v mean="$([ "${CLOCK-}" = cpu ] && echo 7 || echo 6)" '
		function ratio(of, key) {
			return row ~ /\*$/ || !of[key, "empty"] || !of[key, "large"] ? "" : \
				sprintf("%.1fx", of[key, "large"] / of[key, "empty"])
		}
		function ms(value) { return value == "" ? "" : sprintf(value < 100 ? "%.2f" : "%.0f", value) }
		function times(key) {
			return sprintf(TIMES, ms(means[key, "empty"]), ms(means[key, "medium"]),
				ms(means[key, "large"]), ratio(means, key), ratio(first, key))
		}
		BEGIN { TIMES = "%6s %6s %6s %6s %6s"; LINE = "%-29s |%34s |%34s |%6s %6s\n" }
		!($1 in rows) { kinds[count++] = $1 }
		!(($1, $4) in seen) { seen[$1, $4]; labels[$1, rows[$1]++] = $4 }
		{ first[$1, $4, $3, $2] = $5; means[$1, $4, $3, $2] = $mean }
		END {
			heads = sprintf(TIMES, "empty", "medium", "large", "mean", "median")
			for (k = 0; k < count; k++) {
				printf "\n" LINE, kind = kinds[k], "no scheduler", "with a scheduler", "", "calls"
				printf LINE, "", heads, heads, "empty", "large"
				for (i = 0; i < rows[kind]; i++) {
					key = kind SUBSEP (row = labels[kind, i]) SUBSEP
					printf LINE, row, times(key "alone"), times(key "scheduled"),
						first[key "calls", "empty"], first[key "calls", "large"]
				}
			}
		}' "$FIGURES"
}

# After a failure too, what was measured is shown.
finish() {
	jobs -p | xargs -r kill || true
	[ -z "${MOOSEFS_PID-}" ] || moosefs_stop
	report
	rm -rf "$work"
}

if ! command -v strace >/dev/null; then
	echo "strace is not installed, so calls were not counted" >&2
	MODES=${MODES/calls/}
fi
: >"$FIGURES"
trap finish EXIT
if chosen personal "$KINDS"; then personal; fi
if chosen shared "$KINDS" || chosen moosefs "$KINDS"; then in_sandbox; fi
