# Nodes that fall silent, return, come and go, and a spool that cannot be reached.
load helpers
load hosts

setup() { hosts_setup; }

# nodes NAME...: starts their daemons, and keeps the process ids in pid.
nodes() {
	declare -gA pid
	for name; do
		daemon "$name" creel-noded --node "$name"
		pid[$name]=$!
	done
	for name; do eventually node_is "$name" idle; done
}

# waiting NAME STATUS [SUBMIT OPTION...]: like gated; each run adds its node and process to NAME.up.
waiting() {
	# shellcheck disable=SC2016 # the job's shell expands it
	creel-submit "${@:3}" -- sh -c 'echo "$CREEL_NODE $$" >>"$0.up"
		until [ -e "$0.go" ]; do sleep 0.02; done; exit "$1"' "$1" "$2"
}

started() { [ -e "$1.up" ] && [ "$(wc -l <"$1.up")" = "${2:-1}" ]; }
holds() { [ "$(field "$1" nodes)" = "$2" ]; }

@test "a silent node goes down under single passes, and returns with the true exit status" {
	creel-init --config <(site_yaml n1 0.4s 1h)
	nodes n1
	waiting a 7
	eventually after_pass started a
	freeze "${pid[n1]}"
	eventually after_pass node_is n1 down
	in_state 1 running
	touch a.go
	kill -CONT "${pid[n1]}"
	run -7 creel-wait 1
	eventually node_is n1 idle
}

@test "a lost node's job is lost, and the node ends it before taking work" {
	creel-init --config <(site_yaml n1 0.3s 0.6s)
	nodes n1
	waiting a 0
	eventually after_pass started a
	freeze "${pid[n1]}"
	eventually after_pass in_state 1 lost
	contains "$(field 1 reason)" n1
	run -125 creel-wait 1
	creel-conf set lost_timeout 1h
	read -r _ process <a.up
	creel-submit -- sh -c "! kill -0 $process"
	kill -CONT "${pid[n1]}"
	eventually after_pass in_state 2 "done"
}

@test "a job that asked to be rerun starts again elsewhere" {
	creel-init --config <(site_yaml 'n[1-2]' 0.4s 1s)
	nodes n1 n2
	daemon a creel-sched --watch
	waiting a 0 --rerun
	eventually started a
	read -r first _ <a.up
	freeze "${pid[$first]}"
	eventually started a 2
	touch a.go
	creel-wait 1
	equal "$(cut -d' ' -f1 a.up | sort | xargs)" "n1 n2"
}

@test "an elastic job just loses a lost node" {
	creel-init --config <(site_yaml 'n[1-2]' 0.4s 1s)
	nodes n1 n2
	daemon a creel-sched --watch
	waiting a 0 --nodes 1-2 --offers accept
	eventually started a
	eventually holds 1 n1,n2
	freeze "${pid[n2]}"
	eventually holds 1 n1
	touch a.go
	creel-wait 1
}

@test "a pass frees the other nodes of a wide job whose first node is lost" {
	creel-init --config <(site_yaml 'n[1-3]' 0.4s 1s)
	nodes n1 n2 n3
	daemon a creel-sched --watch
	waiting a 0 --nodes 3
	eventually started a
	freeze "${pid[n1]}"
	eventually in_state 1 lost
	creel-submit --wait --nodes 2 -- true
}

@test "time in which passes cannot see the spool is not silence" {
	creel-init --config <(site_yaml n1 1s 1s)
	nodes n1
	waiting a 7
	eventually after_pass started a
	freeze "${pid[n1]}"
	creel-sched
	mv "$CREEL_SPOOL" away
	run -1 creel-sched
	sleep 1.2 # the outage must outlast both timeouts
	mv away "$CREEL_SPOOL"
	creel-sched
	node_is n1 busy
	touch a.go
	kill -CONT "${pid[n1]}"
	run -7 creel-wait 1
}

@test "nodes are added and removed while jobs run" {
	creel-init --config <(site_yaml n1 1m 1h)
	nodes n1
	daemon a creel-sched --watch
	waiting a 7
	eventually started a
	waiting b 0
	creel-conf load <(site_yaml n2 1m 1h)
	daemon n2 creel-noded --node n2
	eventually started b
	holds 2 n2
	creel-submit -- true
	touch a.go
	run -7 creel-wait 1
	touch b.go
	creel-wait 3
	holds 3 n2
	equal "$(creel-nodes -H -o name)" n2
}
