load helpers
load describe

asks() { [ "$(field 1 request)" = "$1" ]; }

# Job 1 runs on so many of three nodes, and no scheduler is left running.
unscheduled() {
	cluster --nodes 3 --cores 2 --no-sched
	gated a -N "$1" -c 2
	creel-sched
	eventually test -e a.up
}

@test "a job grows and shrinks itself, and its node file keeps up" {
	cluster --nodes 4 --cores 1
	cat >job <<-'EOF'
		#!/bin/sh -e
		step() { echo "$(creel-resize "$@" | xargs) / $(xargs <"$CREEL_NODEFILE")"; }
		step --grow 3
		step --release n2
		step --shrink 2
		creel-nodes -H -o free | xargs
	EOF
	creel-submit --wait job
	equal "$(cat creel-1.out)" $'n2 n3 n4 / n1 n2 n3 n4\nn2 / n1 n3 n4\nn3 n4 / n1\n0 1 1 1'
}

@test "cores are handed back on a node that the job keeps" {
	unscheduled 2
	run -0 creel-resize --job 1 --release-cores 1 --node n2
	equal "$output" ''
	equal "$(creel-nodes -H -o free | xargs)" '0 1 2'
	creel-resize --job 1 --release-cores 1
	equal "$(creel-stat -H -o nodes,cores 1)" $'n1,n2\t2'
	run -1 creel-resize --job 1 --release-cores 1
}

@test "what cannot be is refused at once" {
	unscheduled 2
	run -1 creel-resize --job 1 --grow 2
	run -1 creel-resize --job 1 --release n1
	contains "$output" "first node; it has n"
	run -1 creel-resize --job 1 --release n3
	run -1 creel-resize --job 1 --shrink 2
	run -1 creel-resize --job "$(creel-submit -- true)" --grow 1
	contains "$output" "job 2 is not running"
	run -2 creel-resize --grow 1
	contains "$output" "not inside a job"
	run -2 creel-resize --job 1 --grow 0
	run -2 creel-resize --job 1 --grow 1 --shrink 1
	equal "$(field 1 nodes)" n1,n2
}

@test "a request is withdrawn in time, or else it is too late" {
	unscheduled 1
	run -1 creel-cancel --request 1
	creel-resize --job 1 --grow 2 --no-wait
	asks 'grow 2'
	run -1 creel-resize --job 1 --grow 1 --no-wait
	run -0 creel-cancel --request 1
	run -1 creel-cancel --request 1
	creel-sched
	equal "$(field 1 nodes)" n1
	creel-resize --job 1 --grow 2 --no-wait
	creel-sched
	run -3 --separate-stderr creel-cancel --request 1
	equal "$output" $'n2\nn3'
	creel-resize --job 1 --release n2
	run -3 --separate-stderr creel-cancel --request 1
	equal "$output" n3
	creel-resize --job 1 --release n3
	run -3 creel-cancel --request 1
	contains "$output" 'given up since'
}

@test "a pending request shows in the job's reason, and a refusal names job and node" {
	unscheduled 1
	creel-resize --job 1 --grow 1 --no-wait
	equal "$(field 1 reason)" "waiting to grow by 1"
	refused "job 1: it already has a pending request; creel-cancel --request" \
		creel-resize --job 1 --grow 1
	refused "job 1, giving up n3: " creel-resize --job 1 --release n3
}

@test "a timeout, Ctrl-C, a withdrawal or the job's end stops the wait, and leaves no request" {
	unscheduled 1
	run -3 creel-resize --job 1 --grow 1 --timeout 20ms
	contains "$output" "not granted within"
	asks ''
	# shellcheck disable=SC2016 # for eval
	for stop in 'kill -INT $!' 'kill -TERM $!' 'creel-cancel --request 1' 'creel-cancel 1'; do
		creel-resize --job 1 --grow 1 3>&- &
		eventually asks 'grow 1'
		eval "$stop"
		status=0
		wait $! || status=$?
		equal "$status" 3
		asks ''
	done
}

@test "it returns only when the new node has acted" {
	unscheduled 1
	for pid in $(test_pids); do
		if grep -qsxz n2 "/proc/$pid/cmdline"; then daemon=$pid; fi
	done
	kill -STOP "$daemon"
	creel-resize --job 1 --grow 1 >gained 3>&- &
	eventually asks 'grow 1'
	creel-sched
	equal "$(field 1 nodes)" n1,n2
	run -1 creel-resize --job 1 --release-cores 1 --timeout 100ms
	contains "$output" "not every node has acted"
	[ ! -s gained ]
	kill -CONT "$daemon"
	wait $!
	equal "$(cat gained)" n2
}

@test "the manual's example works" {
	cluster --nodes 3 --cores 1
	# shellcheck disable=SC2016 # the job's shell expands it
	printf '#!/bin/sh\necho "$CREEL_NODE"\n' >phase2
	chmod +x phase2
	export -f examples displays
	ROOT=$ROOT creel-submit --wait -- bash -c 'examples creel-resize.1'
	equal "$(sort creel-1.out | xargs)" 'n1 n2 n2 n3 n3'
	equal "$(field 1 nodes)" n1
}
