load helpers

pid_of() { creel-local status -H -o name,pid 2>/dev/null | awk -v name="$1" '$1 == name { print $2 }'; }
dead() { [ -z "$(pid_of "$1")" ]; }
nodes() { creel-nodes -H -o "name,$1" | tr '\t\n' ': '; }

@test "creel-init makes a private spool with this host as its node, and starts nothing" {
	creel-init
	equal "$(stat -c %a "$CREEL_SPOOL")" 700
	equal "$(nodes state)" "$(uname -n | cut -d. -f1):down "
	run -1 creel-local status
	creel-submit -- true
	creel-init
	in_state 1 queued
}

@test "creel-init makes nothing from a bad file, and takes one left in the directory" {
	echo 'nodes: [' >bad.yaml
	run -1 creel-init --config bad.yaml
	[ ! -e "$CREEL_SPOOL" ]
	mkdir "$CREEL_SPOOL"
	echo 'nodes: x[1-2]' >"$CREEL_SPOOL/cluster.yaml"
	creel-init
	equal "$(nodes state)" "x1:down x2:down "
}

@test "start returns with every node ready, and stop leaves no process" {
	cluster --nodes 3 --cores 2
	equal "$(nodes state)$(nodes cores)" "n1:idle n2:idle n3:idle n1:2 n2:2 n3:2 "
	creel-local status
	creel-submit --wait -- true
	creel-local stop
	equal "$(nodes state)" "n1:down n2:down n3:down "
	run -1 creel-local status -H -o state
	[[ $output != *running$'\n'* ]]
	cluster
	equal "$(nodes cores)" "n1:2 n2:2 n3:2 "
	cluster --cores 3
	equal "$(nodes cores)" "n1:3 n2:3 n3:3 "
}

@test "start brings back what has died or is suspended, and leaves the rest" {
	cluster --nodes 3 --cores 1
	healthy=$(pid_of n1)
	kill -KILL "$(pid_of n2)" "$(pid_of scheduler)"
	kill -STOP "$(pid_of n3)"
	eventually dead n2
	eventually dead scheduler
	run -1 creel-local status
	cluster
	creel-local status
	equal "$(pid_of n1)" "$healthy"
	creel-submit --wait --nodes 3 -- true
}

@test "a job outlives stop, and its end is recorded after the next start" {
	cluster
	gated a
	eventually test -e a.up
	run -0 creel-local stop
	contains "$output" "1 job is still running"
	touch a.go
	cluster
	creel-wait 1
}

@test "a submit says how to start a cluster only when none runs" {
	cluster --no-sched
	creel-local status
	run -0 creel-submit -- true
	equal "$output" 1
	creel-local stop
	run -0 creel-submit -- true
	contains "$output" "creel-local start"
}

@test "relative paths to the spool and creel.conf work" {
	CREEL_SPOOL=near cluster
	CREEL_SPOOL=near creel-submit --wait -- true
}

@test "wrong usage is refused, and there is nothing to stop without a spool" {
	run -2 creel-local strat
	contains "$output" "start"
	run -2 creel-local start --nodes 0
	run -2 creel-local start --nodes 2 --config x
	run -2 creel-local stop --nodes 2
	creel-local stop
	[ ! -e "$CREEL_SPOOL" ]
}
