#!/bin/bash
# Every command at three sizes, on three kinds of spool, without a scheduler and with one.
# KINDS, SIZES and MODES choose a subset. CLOCK=cpu reports CPU time, for a busy machine.
# The daemons, creel-append, creel-step and creel-pmix are timed only through what needs them.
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
		scheduler: {node_timeout: 1d, lost_timeout: 2d, offer_timeout: 1h}
	EOF
}

# each_size COMMAND...: with $size and its spool, which is in the directory $place.
each_size() {
	local size nodes waiting finished
	for size in $SIZES; do
		dimensions
		CREEL_SPOOL=$place/$size "$@"
	done
}

# make_spool [--shared]
make_spool() {
	site_yaml >"$size.yaml"
	creel-init "$@" --config "$size.yaml"
	populate "$finished" "$waiting" 70000 200
}

# Without a scheduler, each submit says that there is none.
quietly() { "$@" 2>said || { tail -n 3 said >&2 && return 1; }; }

# In a row's words, @job and @offer stand for what was last noted for the size, and @size for its name.
words_add() {
	local own=("${@//@job/${jobs[$size]-}}")
	own=("${own[@]//@offer/${offers[$size]-}}")
	words+=("," "CREEL_SPOOL=$CREEL_SPOOL" "${own[@]//@size/$size}")
}

calls_count() {
	local words=()
	words_add "$@"
	quietly strace -fy -o trace -e trace=%file,%desc "${user[@]}" timer -x "$allowed" "$runs" \
		"${words[@]:1}" >/dev/null || exit
	echo $(($(spool_calls trace) / runs))
}

# row LABEL WORD...: a command as timer takes it. The sizes take turns, since disks drift.
row() {
	local words=() figures line size
	if [ "$mode" = calls ]; then
		figures=$(each_size calls_count "${@:2}")
	else
		each_size words_add "${@:2}"
		figures=$(quietly "${user[@]}" timer -m -b $(((runs + 3) / 4)) -x "$allowed" "$runs" \
			"${words[@]:1}")
	fi
	for size in $SIZES; do
		read -r line
		printf '%s\t%s\t%s\t%s\t%s\n' "$kind" "$size" "$mode" "$1" "${line// /$'\t'}"
	done <<<"$figures" >>"$FIGURES"
}

note_job() { jobs[$size]=$("$@"); }
note_offer() { offers[$size]=$(creel-offer --job "${jobs[$size]}" wait --timeout 1m | cut -f1); }
choose() { each_size note_job "$@"; }
on_job() { "${@//@job/${jobs[$size]}}" >/dev/null; }

submit() { quietly "${user[@]}" creel-submit -o /dev/null "$@"; }
next_id() { echo $(($(submit -c 32 -t 1h -- true) + 1)); }
later_ids() { echo $((jobs[$size] + runs)); }
old_ids() { echo "1+$((finished / runs))"; }
queued_ids() { echo "$((finished + 1))+$((waiting / runs))"; }

# A reader pays for each append since the snapshot, which on a network can double its time.
# So before those, each size is left with the mean number: 4 with a scheduler, and 8 without.
lag_evenly() {
	local pairs=4
	[ "$mode" != scheduled ] || pairs=2
	populate
	while ((pairs-- > 0)); do creel-cancel "$(submit --hold -- true)"; done
}

# The jobs ask for a whole node, and none is free.
one_job() {
	local runs=$runs
	choose next_id
	row "creel-submit" creel-submit -c 32 -t 1h -- true
	row "qsub" qsub -l select=1:ncpus=32,walltime=1:00:00 -- true
	row "creel-submit --key --after" creel-submit -c 32 --key "{@job}" --after "{@job}" -- true
	each_size lag_evenly
	row "creel-submit --dry-run" creel-submit --dry-run -c 32 -t 1h -- true
	row "creel-stat ID" creel-stat "{@job}"
	row "creel stat -o state ID" creel stat -o state "{@job}"
	row "qstat ID" qstat "{@job}"
	row "qstat -f ID" qstat -f "{@job}"
	row "creel-log ID" creel-log "{@job}"
	row "creel-alter --time" creel-alter --time 2h "{@job}"
	row "qalter" qalter -N renamed "{@job}"
	row "qhold" qhold "{@job}"
	row "qrls" qrls "{@job}"
	row "creel-cancel" creel-cancel "{@job}"
	each_size lag_evenly
	row "creel-stat, just ended" creel-stat "{@job}"
	allowed=125 row "creel-wait, ended" creel-wait "{@job}"
	choose later_ids
	row "qdel" qdel "{@job}"
	each_size lag_evenly

	# An operator, on other people's jobs, all over the history and the queue.
	local user=()
	choose old_ids
	row "creel-stat, long ended" creel-stat -o id,name,state,exit,nodes "{@job}"
	runs=$((runs * 4))
	choose queued_ids
	row "creel-alter --hold, scattered" creel-alter --hold "{@job}"
}

# The size should hardly matter to these, whose output is short.
short_answers() {
	local runs=$(((runs + 1) / 2)) me
	me=$("${user[@]}" id -u)
	each_size lag_evenly
	row "creel-nodes NODE" creel-nodes n7
	row "pbsnodes NODE" pbsnodes n7
	row "creel-conf get KEY" creel-conf get history.keep
	row "creel-stat --user" creel-stat -o id,state --user "$me"
	row "creel-stat --state" creel-stat --state lost
	row "creel-stat --name" creel-stat -o id,state --name case3-17
	row "creel-stat --queue" creel-stat --queue real
	row "qselect -u" qselect -u "$me"
	row "creel-wait --all" creel-wait --all --queue real
	row "creel-cancel --all" creel-cancel --all --queue real
	row "qstat -Q" qstat -Q
	row "qstat -B" qstat -B
	row "creel-acct --since" creel-acct --by all --since 36h
	local user=()
	row "creel-nodes --drain" creel-nodes --drain n7
	each_size creel-nodes --resume n7
	row "creel-conf set" creel-conf set scheduler.kill_grace 9s
}

listings() {
	local runs=$(((runs + 7) / 8)) command
	for command in creel-stat qstat "qselect -s H" creel-nodes "pbsnodes -a" creel-psets creel-acct \
		"creel-acct --by week" "creel-acct --by day" "creel-sched --dry-run"; do
		# shellcheck disable=SC2086 # several words
		row "$command *" $command
	done
	row "creel-stat --name PATTERN *" creel-stat -o id,state --name 'case3-17?'
	row "qselect -l *" qselect -l ncpus.gt.200
}

start_sleeper() {
	local id
	id=$(submit -q real "$@" -- tail --pid $$ -f /dev/null)
	eventually in_state "$id" running
	echo "$id"
}

end_sleeper() {
	creel-cancel "${jobs[$size]}"
	eventually in_state "${jobs[$size]}" cancelled
}

running_job() {
	local runs=$((runs / 2)) grow=(creel-resize --job @job --grow 1) shrink=(creel-resize --job @job --shrink 1)
	row "creel-submit --wait" creel-submit -q real -o /dev/null --wait -- true
	row "creel-run" creel-run -q real -- true
	choose start_sleeper
	row "creel-run --job" creel-run --job @job -- true
	row "pbsdsh" CREEL_JOB_ID=@job pbsdsh -- true
	row "qsig" qsig -s CONT @job
	row "pbs_release_nodes" "${grow[@]}" 'then' pbs_release_nodes -j @job -a
	each_size on_job "${grow[@]}"
	row "creel-rsh" CREEL_JOB_ID=@job creel-rsh -n here2 true
	row "creel-resize --grow" "${shrink[@]}" 'then' "${grow[@]}"
	each_size on_job "${shrink[@]}"
	row "creel-resize --shrink" "${grow[@]}" 'then' "${shrink[@]}"
	each_size end_sleeper
}

# A job that has answered gets no offer for a while, so each answer takes a new one.
offered_job() {
	local runs=1
	each_size creel-nodes --drain here2
	choose start_sleeper -N 1-2 --offers ask
	each_size creel-nodes --resume here2
	each_size note_offer
	runs=4 row "creel-offer wait" creel-offer --job @job wait --timeout 1m
	row "creel-offer accept" creel-offer --job @job accept @offer
	each_size end_sleeper
}

# A trace of as many jobs as are waiting, and one.
trace_make() {
	awk -v jobs="$waiting" 'BEGIN {
		for (i = 0; i <= jobs; i++)
			print i + 1, i * 60, -1, 1 + rand() * 3600, n = 1 + int(rand() * 32), -1, -1, n, 3600,
				-1, 1, i % 50, -1, -1, -1, -1, -1, -1
	}' CONVFMT=%.0f OFMT=%.0f >"$size.swf"
}

# These make spools of their own, or need none.
other_commands() {
	local runs=4 kind=personal mode=alone
	row "creel-init *" rm -rf "$place/new" 'then' "CREEL_SPOOL=$place/new" creel-init --config @size.yaml
	row "creel-conf check *" creel-conf check @size.yaml
	rm -rf "$place/new"
	row "creel-local start" "CREEL_SPOOL=$place/new" creel-local start 'then' creel-local stop \
		'then' creel-local start
	CREEL_SPOOL=$place/new creel-local stop &>/dev/null
	allowed=1 row "creel-local status *" creel-local status
	row "creel-hardware" creel-hardware
	mkdir alps && echo 1-4 >alps/nodes
	row "creel-alps-release --orphans" "APBASIL_DIR=$PWD/alps" creel-alps-release --orphans \
		--apbasil "$BUILD/t/tools/apbasil"
	each_size trace_make
	runs=1 row "creel-sim *" creel-sim --procs 1024 @size.swf
}

# These read or rewrite all of the history, so once is enough.
chores() {
	local runs=1 user=()
	row "creel-stat --all *" creel-stat --all
	[ "$kind" != personal ] || row "creel-log *" creel-log
	# The made-up jobs lack bodies. On the same disk, a shared spool is checked as a personal one is.
	[ "$kind" = shared ] || allowed=1 row "creel-check *" creel-check
	row "creel-sched, forgetting *" creel-conf set history.keep 15d 'then' creel-sched
	each_size has_forgotten
}

has_forgotten() { ((finished == 0)) || denied "no job 1 any more" creel-stat 1; }

daemons_start() {
	local node
	creel-sched --watch &
	daemons+=($!)
	for node in here1 here2; do
		creel-noded --node $node &
		daemons+=($!)
	done
	submit -q real -N 2 --wait -- true >/dev/null
}

measure() {
	local runs=24 allowed=0 daemons=()
	local -A jobs=() offers=()
	choose submit -N 10 --exclusive -t 1d -- true
	each_size creel-sched
	if mode=calls && chosen $mode "$MODES"; then
		runs=8 one_job
		runs=1 short_answers
		runs=1 listings
	fi
	if mode=scheduled && chosen $mode "$MODES"; then
		each_size daemons_start
		one_job
		short_answers
		listings
		running_job
		for _ in 1 2 3 4 5; do offered_job; done
		kill "${daemons[@]}"
		wait "${daemons[@]}" || true
	fi
	if mode=alone && chosen $mode "$MODES"; then
		one_job
		short_answers
		listings
		[ "$kind" != personal ] || other_commands
		chores
	fi
}

personal() {
	local kind=personal user=() place=$work/spools
	each_size make_spool
	sync -f "$place"
	measure
	rm -r "$place"
}

# Inside the sandbox. MooseFS gets a copy of the shared spools, which is quicker than making them.
multiuser() {
	local user=(setpriv --reuid user1 --regid user1 --init-groups) kind place=/mnt/shared
	cp "$BUILD"/bin/[pq]* "$BUILD"/t/bench/{timer,populate} /mnt/bin
	mkdir -m 755 $place "$work/shared"
	mount --bind "$work/shared" $place
	each_size make_spool --shared
	if [ -n "${MOOSEFS_PID-}" ]; then
		moosefs_mount /mnt/moosefs
		moosefs_one_copy /mnt/moosefs
		cp -a $place/* /mnt/moosefs
	fi
	sync -f $place
	for kind in shared ${MOOSEFS_PID:+moosefs}; do
		if chosen "$kind" "$KINDS"; then place=/mnt/$kind measure; fi
		rm -rf /mnt/state/*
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
		Median ms at each size (with CLOCK=cpu, mean CPU time); then large over empty, by that and by mean ms.
		Medium is 100 nodes, 10,000 waiting and 10,000 finished; large is 1,000, 100,000 and a million.
		Calls are those that name the spool or a file in it. With *, the output or input grows with the size.
		Among the others, ! marks a ratio over 1.5.
	EOF
	awk -F '\t' -v shown="$([ "${CLOCK-}" = cpu ] && echo 7 || echo 5)" '
		function median(key,   i, j, below) {
			for (i = 0; i < samples[key]; i++) {
				below = 0
				for (j = 0; j < samples[key]; j++)
					below += main[key, j] < main[key, i] || (main[key, j] == main[key, i] && j < i)
				if (below == int(samples[key] / 2))
					return main[key, i]
			}
		}
		function ratio(large, empty, mark) {
			if (!empty || !large)
				return ""
			if (row ~ /\*$/)
				return sprintf("%.0fx ", large / empty)
			return sprintf("%.2fx%s", large / empty, large / empty > 1.5 ? mark : " ")
		}
		function ms(value) { return value == "" ? "" : sprintf(value < 100 ? "%.2f" : "%.0f", value) }
		function times(key,   empty, large) {
			empty = median(key SUBSEP "empty")
			large = median(key SUBSEP "large")
			return sprintf(TIMES, ms(empty), ms(median(key SUBSEP "medium")), ms(large),
				ratio(large, empty, "!"), ratio(means[key, "large"], means[key, "empty"], " "))
		}
		BEGIN { TIMES = "%6s %6s %6s %6s %6s"; LINE = "%-29s |%34s |%34s |%6s %6s\n" }
		!($1 in rows) { kinds[count++] = $1 }
		!(($1, $4) in seen) { seen[$1, $4]; labels[$1, rows[$1]++] = $4 }
		{
			key = $1 SUBSEP $4 SUBSEP $3 SUBSEP $2
			first[key] = $5
			means[key] += $6
			main[key, samples[key]++] = $shown
		}
		END {
			heads = sprintf(TIMES, "empty", "medium", "large", "ratio", "means")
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
