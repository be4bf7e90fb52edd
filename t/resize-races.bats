# Each order of each race, forced by holding a real command at its link() to the journal.
load helpers
load races

# paused BEFORE|AFTER RECORD COMMAND...: returns once the command is held at that record.
paused() {
	env "PAUSE_$1=$2" "PAUSE_GATE=$2.gate" "LD_PRELOAD=$BUILD/t/preload/pause_link.so" \
		"PATH=$BUILD/t/preload:$PATH" "${@:3}" >"$2.out" 2>"$2.err" 3>&- &
	echo $! >"$2.pid"
	eventually test -d "$2.gate"
}

# resumed RECORD STATUS: lets that command go on, and checks how it exits.
resumed() {
	local status=0
	rmdir "$1.gate"
	wait "$(<"$1.pid")" || status=$?
	equal "$status" "$2"
}

killed() { kill -KILL "$(<"$1.pid")" && resumed "$1" 137; }
asks() { [ "$(field 1 request)" = "$1" ]; }
verdicts() { creel-log -H -o event,void 1 | sed -n "s/^$1\t//p"; }

# Job 1 runs on n1, n2 is idle, and the test makes each pass itself.
running() {
	cluster --nodes 2 --cores 1 --no-sched
	creel-nodes --drain n2
	gated a "$@"
	creel-sched
	eventually test -e a.up
	creel-nodes --resume n2
}

requested() {
	running
	creel-resize --job 1 --grow 1 --no-wait
}

# One pass has offered n2, and is about to record that the offer has expired.
expiring() {
	running --nodes 1-2 --offers ask
	creel-conf set scheduler.offer_timeout 0.000001
	paused BEFORE expire creel-sched
	creel-conf set scheduler.offer_timeout 1h
}

offer() { creel-offer --job 1 wait --timeout 0 | cut -f1; }

grew() { equal "$(field 1 nodes) $(creel-nodes -H -o free n2)" 'n1,n2 0'; }
did_not_grow() { equal "$(field 1 nodes) $(creel-nodes -H -o free n2)" 'n1 1'; }

@test "a cancel wins while a pass is deciding, and the pass gives the node to another" {
	requested
	paused BEFORE grant creel-sched
	run -0 creel-cancel --request 1
	did_not_grow
	gated b
	resumed grant 0
	equal "$(verdicts grant)" 'it was withdrawn'
	equal "$(field 1 nodes) $(field 2 nodes)" 'n1 n2'
}

@test "a cancel that was sent first loses to a pass that decides meanwhile" {
	requested
	paused BEFORE withdraw creel-cancel --request 1
	creel-sched
	resumed withdraw 3
	equal "$(<withdraw.out)" n2
	contains "$(<withdraw.err)" 'too late'
	grew
}

@test "a grant on its way beats a cancel, before the pass or the requester knows of it" {
	running
	paused AFTER grow creel-resize --job 1 --grow 1
	paused AFTER grant creel-sched
	run -3 --separate-stderr creel-cancel --request 1
	equal "$output" n2
	resumed grow 0
	equal "$(<grow.out)" n2
	resumed grant 0
	grew
}

@test "a cancel on its way beats a grant, before the canceller or the requester knows of it" {
	running
	paused AFTER grow creel-resize --job 1 --grow 1
	paused BEFORE grant creel-sched
	paused AFTER withdraw creel-cancel --request 1
	resumed grant 0
	resumed grow 3
	resumed withdraw 0
	equal "$(cat grow.out withdraw.out)" ''
	did_not_grow
}

@test "a timeout that loses to the grant reports the nodes" {
	running
	paused BEFORE withdraw creel-resize --job 1 --grow 1 --timeout 1ms
	creel-sched
	resumed withdraw 0
	equal "$(<withdraw.out)" n2
	grew
}

@test "Ctrl-C wins while a pass is deciding, and loses to a grant on its way" {
	running
	paused AFTER grow creel-resize --job 1 --grow 1
	paused BEFORE grant creel-sched
	kill -INT "$(<grow.pid)"
	resumed grow 3
	resumed grant 0
	did_not_grow
	paused AFTER grow creel-resize --job 1 --grow 1
	paused AFTER grant creel-sched
	kill -INT "$(<grow.pid)"
	resumed grow 0
	equal "$(<grow.out)" n2
	grew
}

@test "a late timeout leaves the next request alone" {
	running
	paused BEFORE withdraw creel-resize --job 1 --grow 1 --timeout 1ms
	creel-cancel --request 1
	creel-resize --job 1 --grow 1 --no-wait
	resumed withdraw 3
	asks 'grow 1'
}

@test "a late grant does not answer the next request" {
	requested
	paused BEFORE grant creel-sched
	creel-cancel --request 1
	creel-resize --job 1 --grow 1 --no-wait
	resumed grant 0
	equal "$(verdicts grant | head -n 1)" 'it was withdrawn'
	grew
}

@test "a job that ends while a pass is deciding gets nothing" {
	requested
	paused BEFORE grant creel-sched
	touch a.go
	creel-wait 1
	resumed grant 0
	equal "$(creel-nodes -H -o state | xargs)" 'idle idle'
	equal "$(field 1 nodes)" n1
}

@test "a pass that dies before its link has granted nothing, and after it has granted" {
	requested
	paused BEFORE grant creel-sched
	killed grant
	did_not_grow
	asks 'grow 1'
	paused AFTER grant creel-sched
	killed grant
	run -3 --separate-stderr creel-cancel --request 1
	equal "$output" n2
	grew
}

@test "an accept beats an expiry that is being decided" {
	expiring
	equal "$(creel-offer --job 1 accept "$(offer)")" n2
	resumed expire 0
	equal "$(verdicts expire)" 'it has already taken effect'
	grew
}

@test "an accept that was sent first loses to an expiry, and is told so" {
	expiring
	paused BEFORE accept creel-offer --job 1 accept "$(offer)"
	resumed expire 0
	resumed accept 3
	contains "$(<accept.err)" expired
	did_not_grow
}

@test "an accept and a waiting job's start race for a node, and either may have it" {
	running --nodes 1-2 --offers ask
	creel-conf set scheduler.offer_timeout 1h
	creel-sched
	gated b
	paused BEFORE start creel-sched
	equal "$(creel-offer --job 1 accept "$(offer)")" n2
	resumed start 0
	in_state 2 queued
	equal "$(field 1 offer)" 'shrink n2'
	creel-offer --job 1 accept "$(offer)"
	creel-cancel 2
	creel-sched
	paused BEFORE accept creel-offer --job 1 accept "$(offer)"
	gated c
	creel-sched
	resumed accept 3
	contains "$(<accept.err)" needed
	equal "$(field 1 nodes) $(field 3 nodes)" 'n1 n2'
}

@test "random races leak no node, book none twice, and leave no disagreement" {
	cluster --nodes "$RACE_NODES" --cores 1
	races 100 1 >outcomes 3>&-
	equal "$(awk '{ all += $2 } END { print NR, all }' outcomes)" '6 100'
}

@test "a resize does not wait for another of the job's nodes that is down" {
	cluster --nodes 3 --cores 1
	gated a -N 3
	eventually test -e a.up
	for pid in $(test_pids); do
		if grep -qsxz n2 "/proc/$pid/cmdline"; then kill -STOP "$pid"; fi
	done
	creel-conf set scheduler.node_timeout 1s
	run -0 creel-resize --job 1 --release n3 --timeout 30s
	equal "$(creel-nodes -H -o state n2)" down
}
