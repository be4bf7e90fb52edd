# Sweeps a fault over the calls of a scene, with t/preload/faults.c.
#
# A scene is a spool made beforehand and a function, play_SCENE. Each sweep strikes at
# $FAULT_STEPS calls, chosen by $FAULT_SEED. "kinds" means two of each kind, and "all" all.
# shellcheck disable=SC2016 # the job's shell expands it

FAULT_STEPS=${FAULT_STEPS:-1} FAULT_SEED=${FAULT_SEED:-1}

# Faults touch only what is under $WORLD.
enter() {
	WORLD=$1/world
	PATH=$BUILD/t/preload:$PATH
	export CREEL_SPOOL=$WORLD/spool CREEL_CONF=$1/creel.conf LD_PRELOAD=$BUILD/t/preload/faults.so
	printf '%s = "%s"\n' state_dir "$WORLD/state" tmp_dir "$WORLD" >"$CREEL_CONF"
	echo 'no_cgroups = true' >>"$CREEL_CONF"
	mkdir -p "$WORLD" && cd "$1" || return
}

# queue NAME [OPTION...]: a job that logs each run of itself.
queue() {
	creel-submit --name "$1" -o /dev/null "${@:2}" -- \
		sh -c 'echo "$0" >>"${CREEL_SPOOL%/world/*}/ran"' "$1" >/dev/null 2>>log
}

appends() { find "$CREEL_SPOOL/journal" -regex '.*/[0-9]+/[0-9]+' -printf '%f\n' | sort -n | tail -1; }
pad() { for ((i = 0; i < $1; i++)); do creel-conf set scheduler.kill_grace 1s; done; }
pad_to() { pad $(($1 - $(appends))); }
keep() { cp -a "$CREEL_SPOOL" "$BATS_FILE_TMPDIR/$1"; }
background() { "$@" >>log 2>&1 3>&- & disown -a; }
node_up() { [ "$(creel-nodes -H -o state n1)" != down ]; }

scenes_make() {
	enter "$BATS_FILE_TMPDIR"
	echo 'nodes: {names: n1, cores: 2}' >cluster.yaml
	creel-init --config cluster.yaml >/dev/null
	background creel-noded --node n1
	eventually node_up
	kill -KILL $!
	rm -r "$CREEL_SPOOL"/locks/*
	queue first && keep queue && keep pass && keep run
	queue doomed --hold
	# With no cache there is no packing either, so that work piles up.
	: >"$CREEL_SPOOL/cache"
	pad_to 126 && keep submit
	pad_to 280 && rm "$CREEL_SPOOL/cache" && keep pack
	pad 32 && keep snapshot
	creel-alter --hold 1
	creel-conf set history.max_jobs 0
	for _ in 1 2 3 4; do queue old --hold && creel-cancel --name old && creel-sched; done
	creel-alter --release 1
	creel-cancel 2 && keep forget
}

# Each notes in "told" the state that a job must now come to.
play_queue() { queue new && echo new 'done' >>told; }
play_submit() {
	play_queue
	creel-cancel 2 && echo doomed cancelled >>told
}
play_snapshot() { play_queue; }
play_pack() { play_queue; }
play_pass() { creel-sched; }
play_forget() { creel-sched; }

# The daemon claims a job and records its end.
play_run() {
	FAULT_ONLY=none creel-sched --watch &
	creel-noded --node n1 &
	until struck || ! kill -0 $! || creel-wait --timeout 20ms 1 2>/dev/null; do :; done
	if [ "$FAULT" != stop ] && creel-wait --timeout 20ms 1; then echo first 'done' >>told; fi
}

struck() { ((FAULT_AT > 0)) && [ "$(wc -l <calls)" -ge "$FAULT_AT" ]; }
victim() { awk -v at="$FAULT_AT" 'NR == at { print $1 }' calls; }
victim_is() { grep -qs "^State:.$1" "/proc/$(victim)/status"; }
victim_named() { sed -n "${FAULT_AT}p" calls | grep -q " $1 "; }
# A shepherd's child has its name until it execs.
victim_is_job() {
	struck && victim_named creel-shepherd &&
		! grep -m1 ' creel-shepherd ' calls | grep -q "^$(victim) "
}
stopped_or_over() { [ -e status ] || { struck && victim_is T; }; }

halt() {
	common_teardown
	export CREEL_CONF
}

# sync_all [FIND TEST...]
sync_all() { find "$CREEL_SPOOL" ! -type p "$@" -print0 | FAULT_DISK=$PWD/disk xargs -0r sync; }

# stage SCENE
stage() {
	halt
	rm -rf "$WORLD" disk status
	mkdir "$WORLD" disk
	cp -a "$BATS_FILE_TMPDIR/$1" "$CREEL_SPOOL"
	truncate -s 0 calls told ran log
}

# play SCENE: in the background, and under the fault. Leaves its status in a file.
play() {
	local program='creel-!(wait)'
	(
		export FAULT FAULT_AT FAULT_LOG=$PWD/calls FAULT_ONLY=${FAULT_ONLY:-"$program * $WORLD/*"}
		status=0
		trap - DEBUG ERR
		"play_$1" || status=$?
		echo $status >status
	) >>log 2>&1 3>&- &
	disown -a
}

# power_cut NAMES: no unsynced contents survive it, and none, some or all unsynced names.
power_cut() {
	local key
	halt
	key=$(stat -c %i.%.9W "$CREEL_SPOOL")
	case $1 in
	some) sync_all -type d -regex '.*/\(journal/[0-9]+\|cache\)' ;;
	all) sync_all -type d ;;
	esac
	rm -r "$WORLD" && mkdir "$WORLD"
	recover disk "$key" "$CREEL_SPOOL"
}

listing() { creel-stat --all -H -o id,name,state; }

# Only the oldest buckets may have been packed, or a sleeper could use a number again.
packed_in_order() {
	find "$CREEL_SPOOL/journal" -maxdepth 2 -name drafts | awk -F/ '{ print $(NF - 1) }' | sort -n |
		awk 'NR > 1 && $1 != last + 1 { print "bucket " last + 1 " was packed early"; exit 1 } { last = $1 }'
}

daemons() {
	creel-conf set history.max_jobs 100
	background creel-noded --node n1
	background creel-sched --watch
}

# A node whose own disk failed has drained itself. Daemons leave if they have a rival.
finished() {
	! grep -qE "($1)	(queued|running|releasing)" <(listing) && return
	creel-nodes --resume n1 2>/dev/null
	((++tries % 10)) || daemons
	return 1
}

# verify [lost]: the spool is sound, holds what was told, and runs each job just once.
verify() {
	local tries=0 excused=${1:-}
	! victim_is_job || excused+=' failed'
	creel-check >checked || { grep fault checked; return 1; }
	packed_in_order || return
	daemons && eventually finished 'first|new|other' || return
	halt
	listing >outcomes && rm -rf "$CREEL_SPOOL/cache" && listing | diff outcomes - || return
	awk -v excused="$excused" '
		function fault(text) { print text; faults++ }
		FILENAME == "ran" && ++runs[$1] > 1 { fault($1 " ran twice") }
		FILENAME == "outcomes" {
			state[$2] = $3
			if ($2 != "doomed" && $2 != "old" && !index(excused, $3) && !($3 == "done" && runs[$2]))
				fault($2 " is " $3 " after " runs[$2] + 0 " runs")
		}
		FILENAME == "told" && state[$1] != $2 { fault($1 " should be " $2 ", not \"" state[$1] "\"") }
		END { if (!state["first"]) fault("first is gone"); exit faults > 0 }' ran outcomes told
}

# Calls are of one kind if they differ only in numbers and tokens.
steps_choose() {
	awk -v steps="$FAULT_STEPS" -v seed="$FAULT_SEED$(cksum <<<"$1" | cut -c1-4)" '
		BEGIN { srand(seed) }
		{ kind = $2 $3 $4; gsub(/[0-9a-f]/, "", kind) }
		steps == "all" || ++seen[kind] <= 2 { print rand(), NR }' calls |
		sort -n | cut -d' ' -f2 | if [[ $FAULT_STEPS == [0-9]* ]]; then head -"$FAULT_STEPS"; else cat; fi
}

# sweep FAULT TRIAL SCENE...: runs "TRIAL SCENE" for each chosen call.
sweep() {
	local FAULT=$1 FAULT_AT scene steps failures=0
	for scene in "${@:3}"; do
		FAULT_AT=0
		stage "$scene" && play "$scene" && eventually test -s status
		equal "$scene: $(<status)" "$scene: 0"
		steps=$(steps_choose "$1 $scene")
		[ -n "$steps" ]
		for FAULT_AT in $steps; do
			stage "$scene"
			untraced "$2" "$scene" && continue
			echo "^ $FAULT in $scene at call $FAULT_AT: $(sed -n "${FAULT_AT}s/ *$//p" calls)"
			tail -5 log
			((++failures < 5)) || return
		done
		[ -z "${FAULT_TALLY:-}" ] || echo "$1 $2 $scene $(wc -w <<<"$steps")" >>"$FAULT_TALLY"
	done
	((failures == 0))
}

# Without the tracing of bats, which would take most of the time.
untraced() (
	trap - DEBUG ERR
	"$@"
)

# The trials. Under sweep's &&, "set -e" is off.

# A command may fail, but not crash.
carry_on() {
	play "$1" && eventually test -s status || return
	[ "$FAULT" = kill ] || (($(<status) <= 1)) || { echo "exit status $(<status)" && return 1; }
	verify
}

succeed() {
	play "$1" && eventually test -s status && equal "$(<status)" 0 && verify
}

lose_power() {
	local names=(none some all)
	sync_all
	FAULT_DISK=$PWD/disk play "$1" && eventually test -s status || return
	power_cut "${NAMES:-${names[(FAULT_AT + FAULT_SEED) % 3]}}" && verify lost
}

# While the victim is stopped, $MEANWHILE appends are made, and then all jobs go all the way,
# but for a shepherd's own.
overtake() {
	local tries=0 jobs='first|other'
	play "$1" && eventually stopped_or_over || return
	if struck; then
		eventually victim_is T && pad "${MEANWHILE:-0}" || return
		! victim_named creel-shepherd || jobs=other
		queue other && echo other 'done' >>told && daemons && eventually finished "$jobs" || return
		kill -CONT "$(victim)" 2>/dev/null
	fi
	eventually test -s status && equal "$(<status)" 0 && verify
}
