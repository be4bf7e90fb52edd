#!/usr/bin/env bats
# What a job gets on its node, and how it is ended.
# shellcheck disable=SC2016 # the job's shell expands it

load helpers
load noded

@test "arguments, environment, directory and umask arrive byte for byte" {
	site 1 && daemon n1
	mkdir 'odd dir' && cd 'odd dir'
	# shellcheck disable=SC2317 # the job calls it
	greet() { echo "hello $1"; }
	export -f greet
	umask 027
	ODD=$'a\n\xff=b' creel-submit --wait -- bash -c \
		'printf "[%s]" "$@" "$ODD" "${PWD##*/}" "$(umask)"; greet you' - '' $'x\ny' $'\xfe'
	equal "$(<creel-1.out)" $'[][x\ny][\xfe][a\n\xff=b][odd dir][0027]hello you'
	equal "$(stat -c %a creel-1.out)" 640
}

@test "a job is told who and where it is, and not what its submitter was" {
	site 1 && daemon n1
	CREEL_TASK_ID=9 CREEL_RANK=3 PMI_RANK=3 CREEL_NODE=x shell 'echo "$CREEL_JOB_ID $CREEL_NODE" \
		"$(cat "$CREEL_NODEFILE") $CREEL_SPOOL <$CREEL_TASK_ID$CREEL_RANK$PMI_RANK>"' --wait
	equal "$(<creel-1.out)" "1 n1 n1 $CREEL_SPOOL <>"
}

@test "a job starts with no signal ignored or blocked, and no file but its streams" {
	site 1
	trap '' USR2
	daemon n1 7</dev/null
	creel-submit --wait -- grep -E '^Sig(Ign|Blk)' /proc/self/status
	equal "$(cut -f2 creel-1.out | sort -u)" 0000000000000000
	shell 'ls /proc/$$/fd; true' --wait
	equal "$(xargs <creel-2.out)" '0 1 2'
}

@test "scripts run under their #! line, or else sh" {
	site 1 && daemon n1
	printf '#!  /usr/bin/awk  -f \nBEGIN { print ARGV[1] }\n' >a
	printf 'echo "plain $1"\n' >b
	creel-submit --wait a word
	creel-submit --wait b word
	equal "$(cat creel-[12].out)" $'word\nplain word'
}

@test "output files: patterns, two streams, and one file for many tasks" {
	site 1 2 && daemon n1
	echo stale >'a_b-1-007.n1'
	shell 'echo out; echo err >&2' --wait --array 7 --name a/b -o '%x-%j-%3a.%N' -e '%%err.%a'
	equal "$(<a_b-1-007.n1) $(<%err.7)" 'out err'
	printf 'echo %s\n' 1 2 3 | creel-submit --wait --each-line -o all
	equal "$(sort all | xargs)" '1 2 3'
}

@test "TMPDIR is private, empty, and removed whatever is left in it" {
	site 1 && daemon n1
	mkdir keep && touch keep/this
	shell 'echo "$TMPDIR"; stat -c %a "$TMPDIR"; ls -A "$TMPDIR"; ln -s "$PWD/keep" "$TMPDIR"
		mkdir -p "$TMPDIR/a/b"; chmod 0 "$TMPDIR/a"' --wait
	equal "$(tail -n +2 creel-1.out)" 700
	[ ! -e "$(dirname "$(head -1 creel-1.out)")" ]
	[ -e keep/this ]
}

@test "a job finds nothing of the one before it, whose directory it may have been given" {
	site 1 && daemon n1
	for mess in true ': >"$TMPDIR/x"' 'chmod 777 "$TMPDIR"' 'rmdir "$TMPDIR"' 'rm -r "${TMPDIR%/*}"' \
		'rm -f "$CREEL_NODEFILE"; echo n9 >"$CREEL_NODEFILE"' true \
		'chmod +w "$CREEL_NODEFILE"; echo n9 >"$CREEL_NODEFILE"' \
		'cp -a "$TMPDIR" kept; : >"$TMPDIR/x"; touch -r kept "$TMPDIR"' true; do
		echo 'echo $(cat "$CREEL_NODEFILE"; ls -A "$TMPDIR"; stat -c %a "$TMPDIR") >>seen;' \
			'echo "$TMPDIR" >>names;' "$mess"
	done | creel-submit --each-line --wait
	equal "$(sort seen | uniq -c | xargs)" '10 n1 700'
	equal "$(sort -u names | wc -l)" 10
	stop_daemon n1
	eventually eval '! compgen -G "$BATS_TEST_TMPDIR/creel-*.*" >/dev/null'
}

@test "what a job leaves beside its TMPDIR is gone when it ends" {
	site 1 && daemon n1
	printf '%s\n' ': >"$TMPDIR/../left"' 'ls "$TMPDIR/.." >seen' | creel-submit --each-line --wait
	equal "$(xargs <seen)" 'nodes ranks tmp'
}

@test "a tree far deeper than a path or the limit on open files is removed, but not through a link" {
	site 1
	prlimit --nofile=64 creel-noded --node n1 >n1.log 2>&1 3>&- &
	disown -a
	mkdir keep && touch keep/this
	shell 'echo "$TMPDIR"; keep=$PWD/keep; cd "$TMPDIR"; mkdir -p $(seq -s/ 3000) a/$(seq -s/ 99)
		ln -s "$keep" $(seq -s/ 31)/out; ln -s "$keep" $(seq -s/ 99)/out
		chmod 0 $(seq -s/ 64) $(seq -s/ 32) $(seq -s/ 31)' --wait
	equal "$(field 1 reason)" ''
	[ ! -e "$(dirname "$(<creel-1.out)")" ]
	[ -e keep/this ]
}

@test "a directory in the place of a job's node file does not drain the node" {
	site 1 && daemon n1
	printf '%s\n' 'cd "$TMPDIR/.."; rm -f nodes; mkdir -p nodes/$(seq -s/ 100)' true |
		creel-submit --each-line --wait
	node_is n1 idle
}

@test "a node with far more slots than processors fills them all, even as its daemon is stopped" {
	slots=$(($(getconf _NPROCESSORS_ONLN) + 60))
	site 1 "$slots" && daemon n1
	mkfifo never
	shell 'echo >>starts; : <never' --array "1-$slots" -o /dev/null
	eventually test -s starts
	stop_daemon n1 TERM
	eventually has_lines starts "$slots"
}

@test "a job that hangs opening its output can still be cancelled" {
	site 1 && daemon n1
	mkfifo pipe
	shell true -o pipe
	eventually eval 'compgen -G "$BATS_TEST_TMPDIR/creel-1.*/tmp" >/dev/null'
	creel-cancel 1
	equal "$(outcome 1)" 'cancelled 143'
}

@test "jobs get GPUs of their own, and none unless they ask" {
	site 1 3 'gpus: 3' && daemon n1
	export CUDA_VISIBLE_DEVICES=7
	for gpus in 1 2 0; do
		shell 'echo "<$CUDA_VISIBLE_DEVICES>" >>seen; until [ -e go ]; do sleep 0.02; done' --gpus $gpus
	done
	eventually has_lines seen 3
	equal "$(LC_ALL=C sort seen | xargs)" '<0> <1,2> <>'
}

@test "jobs are bound to different cores, but only where the cores are real" {
	[ "$(nproc)" -ge 2 ] || skip 'needs two processors'
	allowed='grep Cpus_allowed_list /proc/self/status >>cpus; until [ -e go ]; do sleep 0.02; done'
	site 2 2 && daemon n1
	shell "$allowed" && shell "$allowed"
	eventually has_lines cpus 2
	equal "$(sort -u cpus | wc -l)" 2
	daemon n2
	shell "$allowed"
	eventually has_lines cpus 3
	equal "$(tail -1 cpus)" "$(grep Cpus_allowed_list /proc/self/status)"
}

@test "a job that cannot start fails with the reason" {
	site 1 && daemon n1
	creel-submit -- no-such-program
	mkdir away out
	(cd away && creel-submit --hold -- true)
	creel-submit --hold -o out/x -- true
	printf '#!/no/shell\n' | creel-submit
	rmdir away out
	creel-alter --release 2 3
	for id in 1 2 3 4; do equal "$(outcome $id)" 'failed 125'; done
	contains "$(field 1 reason)" 'cannot run no-such-program: No such file'
	contains "$(<creel-1.out)" 'cannot run no-such-program'
	contains "$(field 2 reason)" "cannot enter $PWD/away"
	contains "$(field 3 reason)" "cannot write $PWD/out/x"
	contains "$(field 4 reason)" 'cannot run /no/shell'
}

@test "a damaged job file stops that job alone" {
	site 1
	creel-submit -- true
	truncate -s 100 "$CREEL_SPOOL"/bodies/*/*
	creel-submit -- true
	daemon n1
	equal "$(outcome 1), $(outcome 2)" 'failed 125, done 0'
	contains "$(field 1 reason)" damaged
}

@test "exit status, signal, CPU time and peak memory are recorded" {
	site 1 && daemon n1
	shell 'exit 7' && shell 'kill -USR1 0' && shell 'dd if=/dev/zero of=/dev/null bs=64M count=4'
	equal "$(outcome 1), $(outcome 2), $(outcome 3)" 'failed 7, failed 138, done 0'
	[[ $(creel-stat --json -o peak_mem 3) =~ [0-9]+ ]]
	((BASH_REMATCH[0] >= 64 << 20 && BASH_REMATCH[0] < 128 << 20))
	[[ $(field 3 cpu_time) =~ [1-9] ]]
}

stubborn='setsid env -i sh -c "trap \"\" TERM; echo \$\$ >child; while :; do sleep 0.05; done" &
	until [ -s child ]; do sleep 0.01; done'

ends_the_whole_tree() {
	site 1 && daemon n1
	shell "$stubborn; trap 'echo saved >saved; exit' TERM; : >up; sleep 100 & wait"
	shell '! kill -0 "$(cat child)"'
	eventually test -e up
	creel-cancel 1
	equal "$(outcome 1), $(outcome 2)" 'cancelled 143, done 0'
	[ -s saved ]
	rm child
	shell "$stubborn"
	equal "$(outcome 3)" 'done 0'
	gone "$(<child)"
}

@test "the whole tree gets TERM, then KILL, before its cores are reused" {
	ends_the_whole_tree
}

@test "the same without cgroups" {
	conf 'no_cgroups = true'
	ends_the_whole_tree
}

@test "a job has a cgroup beneath the daemon's, which is then removed" {
	own=$(sed -n 's/^0:://p' /proc/self/cgroup)
	mount=$(findmnt -n -t cgroup2 -o TARGET | grep -m1 -xE '/sys/fs/cgroup(/unified)?') &&
		[ -w "$mount$own" ] || skip 'no cgroup v2 that this user may write to'
	site 1 && daemon n1
	shell "group=\$(sed -n 's/^0:://p' /proc/self/cgroup); echo \$group; mkdir $mount\$group/inner" --wait
	contains "$(<creel-1.out)" "${own%/}/creel-job."
	[ ! -e "$mount$(<creel-1.out)" ]
	shell "sed -n 's/^0:://p' /proc/self/cgroup" --wait
	eventually test ! -e "$mount$(<creel-2.out)"
}

@test "a warning comes before the time limit, which ends the job" {
	site 1 && daemon n1
	shell 'trap "echo warned" USR1; while :; do sleep 0.02 & wait; done' -t 1s --warn USR1@300ms
	equal "$(outcome 1)" 'timeout 143'
	contains "$(<creel-1.out)" warned
	contains "$(field 1 reason)" 'time limit of 1s'
}

@test "a running job's limit can be changed" {
	site 1 && daemon n1
	held 0 -t 1h
	creel-alter 1 -t 100ms
	equal "$(outcome 1)" 'timeout 143'
}

@test "a job that uses more than its memory is killed" {
	site 1 && daemon n1
	shell 'dd if=/dev/zero bs=64M count=1 | sleep 100' --mem 16mb
	equal "$(outcome 1)" 'failed 137'
	contains "$(field 1 reason)" 'more than its 16mb of memory'
}

@test "signals reach the command once, and STOP reaches everything" {
	site 1 && daemon n1
	shell 'trap "echo got >>got" USR2; setsid sleep 100 & until [ "$(cat /proc/$!/comm)" = sleep ]
		do :; done; echo $! >child; while :; do wait; done'
	eventually test -s child
	creel-alter 1 --signal USR2
	eventually test -s got
	stop_daemon n1 && daemon n1
	creel-alter 1 --signal STOP
	eventually grep -q '^State:.T' "/proc/$(<child)/status"
	creel-cancel 1
	equal "$(outcome 1)" 'cancelled 143'
	has_lines got 1
}

@test "the daemon names a node that it cannot serve, and leaves one that is served" {
	site 1 && daemon n1
	run -1 creel-noded --node n9
	contains "$output" 'there is no node n9'
	run -1 creel-noded --node ../x
	run -2 creel-noded n1
	run -0 creel-noded --node n1
	equal "$output" '' # or cron would mail it every minute
	contains "$(script -qec 'creel-noded --node n1' /dev/null </dev/null)" 'already served'
}

@test "a node that was removed is down when it is put back, until it has a daemon again" {
	site 2 && daemon n1 n2
	sed 's/n\[1-2\]/n1/' site.yaml >"$CREEL_SPOOL/cluster.yaml" && creel-conf load
	eventually gone "$(<n2.pid)"
	cp site.yaml "$CREEL_SPOOL/cluster.yaml" && creel-conf load
	node_is n2 down
	daemon n2
}
