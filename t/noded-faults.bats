#!/usr/bin/env bats
# Daemons and shepherds that die, hosts that reboot, and spools that go away.
# shellcheck disable=SC2016 # the job's shell expands it

load helpers
load noded
load sandbox

logbooks() { find "$BATS_TEST_TMPDIR/state" -name "runs.$1"; }

# reboot NODE: kills what a power cut would, and makes the incarnation differ.
reboot() {
	stop_daemon "$1"
	[ ! -e shepherd ] || gone "$(<shepherd)" || { slay "$(<shepherd)" && slay "$(tail -1 starts)"; }
	rm "$(logbooks "$1")/token"
	rm -f shepherd
}

@test "a job outlives its daemon, and keeps its status and end time" {
	site 1 && daemon n1
	held 7
	stop_daemon n1
	touch go
	eventually gone "$(<shepherd)"
	before=$(date +%s.%N)
	daemon n1
	equal "$(outcome 1)" 'failed 7'
	has_lines starts 1
	[[ $(creel-stat --json -o ended 1) =~ [0-9.]+ ]]
	awk "BEGIN { exit !(${BASH_REMATCH[0]} <= $before) }"
}

@test "TERM takes the node down and leaves its jobs to the next daemon" {
	site 1 && daemon n1
	held 3
	stop_daemon n1 TERM
	node_is n1 down
	daemon n1
	alive "$(<starts)"
	touch go
	equal "$(outcome 1)" 'failed 3'
}

@test "a cancel holds while the daemon is down, and a time limit needs none" {
	site 1 2 && daemon n1
	held 0
	shell 'echo $$ >timed; exec sleep 100' -t 700ms
	eventually test -s timed
	stop_daemon n1
	creel-cancel 1
	eventually gone "$(<timed)"
	in_state 1 running
	daemon n1
	equal "$(outcome 1), $(outcome 2)" 'cancelled 143, timeout 143'
}

# doomed NAME N: starts a daemon for n1, under which NAME is killed at its N-th step.
doomed() {
	FAULT=kill FAULT_ONLY="$1 *" FAULT_AT=$2 FAULT_LOG=$PWD/calls.$2 LD_PRELOAD=$BUILD/t/preload/faults.so \
		creel-noded --node n1 >>n1.log 2>&1 3>&- &
	echo $! >n1.pid
	disown -a
}

was_cut() { [ -e "calls.$1" ] && (($(wc -l <"calls.$1") >= $1)); }
over_or_cut() { was_cut "$1" || ! [[ $(field "$1" state) =~ queued|running ]]; }

@test "a daemon killed at each step of a job's life starts it once, and gives its status" {
	site 1
	for ((step = 1; ; step++)); do
		shell 'echo >>"starts.$CREEL_JOB_ID"; exit 7'
		doomed creel-noded $step
		eventually over_or_cut $step
		was_cut $step || break
		eventually gone "$(<n1.pid)"
		daemon n1
		equal "$step: $(outcome $step)" "$step: failed 7"
		has_lines starts.$step 1
		stop_daemon n1
	done
	((step > 20))
}

@test "so does a shepherd killed at each step, and nothing is left behind" {
	site 1
	for ((step = 1; ; step++)); do
		doomed creel-shepherd $step
		shell 'echo "$TMPDIR" >>"starts.$CREEL_JOB_ID"; exit 7'
		result=$(outcome $step)
		if [ -e starts.$step ]; then
			equal "$step: $result" "$step: failed 7"
			has_lines starts.$step 1
			[ ! -e "$(<starts.$step)" ]
		elif sed -n "${step}p" calls.$step | grep -q ' write .*/runs.n1/'; then
			# What was killed is the job's own process, before it said that it had begun...
			equal "$step: $result" "$step: failed 125"
			contains "$(field $step reason)" "before it could start"
		else
			# ...or between that and its exec.
			equal "$step: $result" "$step: failed 137"
		fi
		was_cut $step || break
		stop_daemon n1
	done
	((step > 5)) # with a cgroup there are more
}

@test "a job outlives its shepherd, with its true status and its limits" {
	site 1 && daemon n1
	held 5
	slay "$(<shepherd)"
	touch go
	equal "$(outcome 1)" 'failed 5'
	rm go shepherd
	held 0
	slay "$(<shepherd)"
	creel-cancel 2
	equal "$(outcome 2)" 'cancelled 143'
	gone "$(tail -1 starts)"
	has_lines starts 2
}

outlives_both() {
	site 1 && daemon n1
	shell 'echo $PPID >shepherd; (setsid sleep 100 & echo $! >child); until [ -e go ]; do sleep 0.02; done'
	eventually test -s child
	stop_daemon n1
	slay "$(<shepherd)"
	daemon n1
	in_state 1 running
	touch go
	equal "$(outcome 1)" 'lost 125'
	contains "$(field 1 reason)" 'nobody saw how it ended'
	gone "$(<child)"
}

@test "with shepherd and daemon both killed, the status is lost but the node is cleaned" {
	outlives_both
}

@test "the same without cgroups" {
	conf 'no_cgroups = true'
	outlives_both
}

@test "a reboot loses a running job at once, reruns one that asked, and keeps a known status" {
	site 1 && daemon n1
	held 0
	reboot n1 && daemon n1
	equal "$(outcome 1)" 'lost 125'
	contains "$(field 1 reason)" rebooted
	held 4 --rerun
	reboot n1 && daemon n1
	eventually has_lines starts 3
	eventually test -s shepherd
	stop_daemon n1
	touch go
	eventually gone "$(<shepherd)"
	rm "$(logbooks n1)/token"
	daemon n1
	equal "$(outcome 2)" 'failed 4'
	has_lines starts 3
}

boots_anew() {
	site 1 && daemon n1
	held 0
	stop_daemon n1
	slay "$(<shepherd)" && slay "$(<starts)"
	cat /proc/sys/kernel/random/uuid >boot_id
	mount --bind boot_id /proc/sys/kernel/random/boot_id
	daemon n1
	equal "$(outcome 1)" 'lost 125'
	contains "$(field 1 reason)" rebooted
}

@test "a new boot id is a reboot, though the state directory is as it was" {
	need_sandbox
	sandboxed boots_anew
}

@test "a rerun adds to the output of the run that was lost, and a requeue starts it afresh" {
	site 1 && daemon n1
	shell 'echo run; echo $$ >>starts; echo $PPID >shepherd; until [ -e go ]; do sleep 0.02; done' \
		--rerun --array 1-2
	eventually test -s shepherd
	echo stale >creel-1.2.out
	reboot n1 && daemon n1
	touch go
	creel-wait 1
	equal "$(xargs <creel-1.1.out), $(<creel-1.2.out)" 'run run, run'
	creel-alter --requeue 1.1
	creel-wait 1
	equal "$(<creel-1.1.out)" run
}

@test "a run is not started again when the state directory was wiped" {
	site 1 && daemon n1
	held 0
	reboot n1
	rm -r "$(logbooks n1)"
	daemon n1
	equal "$(outcome 1)" 'lost 125'
	has_lines starts 1
}

@test "a node that returns ends what was given up before it takes work" {
	site 1 && daemon n1
	shell 'trap "" TERM; echo $$ >old; while :; do sleep 0.02; done'
	eventually test -s old
	kill -STOP "$(<n1.pid)"
	creel-conf set scheduler.node_timeout 200ms
	creel-conf set scheduler.lost_timeout 300ms
	equal "$(outcome 1)" 'lost 125'
	creel-conf set scheduler.node_timeout 1m
	creel-conf set scheduler.lost_timeout 1h
	shell '! kill -0 "$(cat old)"'
	kill -CONT "$(<n1.pid)"
	equal "$(outcome 2)" 'done 0'
}

@test "a stopped daemon that was replaced starts nothing when it goes on" {
	site 1 && daemon n1
	old=$(<n1.pid)
	kill -STOP "$old"
	shell 'echo $$ >>starts'
	daemon n1
	equal "$(outcome 1)" 'done 0'
	kill -CONT "$old" || true
	eventually gone "$old"
	has_lines starts 1
}

@test "a spool that fails for a while kills no job and loses no status" {
	site 1 && daemon n1
	held 9
	mv "$CREEL_SPOOL/journal" "$CREEL_SPOOL/away"
	touch "$CREEL_SPOOL/journal" go
	eventually grep -q 'keeps trying' n1.log
	eventually gone "$(<shepherd)"
	run -0 creel-noded --node n1 # it leaves to the one that is trying, without touching the spool
	rm "$CREEL_SPOOL/journal"
	mv "$CREEL_SPOOL/away" "$CREEL_SPOOL/journal"
	equal "$(outcome 1)" 'failed 9'
}
