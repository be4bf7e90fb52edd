#!/usr/bin/env bats
# Jobs on several nodes, and jobs that change size.
# shellcheck disable=SC2016 # the job's shell expands it

load helpers
load noded

worker='echo $$ >$CREEL_NODE.worker; echo "$CREEL_NODEFILE" >$CREEL_NODE.file
	until [ -e $CREEL_NODE.go ]; do sleep 0.02; done'
nodes_seen_on() { xargs <"$(<"$1.file")"; }

@test "a wide job runs once, and all its nodes are freed by one more record" {
	site 4 && daemon n1 n2 n3 n4
	shell 'cat "$CREEL_NODEFILE"' -N 4 --wait
	equal "$(xargs <creel-1.out)" 'n1 n2 n3 n4'
	equal "$(creel-nodes -H -o state | xargs)" 'idle idle idle idle'
	equal "$(grep -rah ' clean ' "$CREEL_SPOOL/journal" | grep -c 'nodes=n2,n3,n4')" 1
}

@test "a node whose daemon is down stays held, and holds no other" {
	site 3 && daemon n1 n2 n3
	held 0 -N 3
	stop_daemon n2
	touch go
	eventually node_is n3 idle
	in_state 1 releasing
	daemon n2
	equal "$(outcome 1)" 'done 0'
}

@test "--each-node ends when every node's command has, as the first failure did" {
	site 3 && daemon n1 n2 n3
	shell '[ $CREEL_NODE = n1 ] || sleep 0.1; echo $CREEL_NODE' -N 3 --each-node --wait
	equal "$(sort creel-1.out | xargs)" 'n1 n2 n3'
	shell '[ $CREEL_NODE != n3 ] || exit 6' -N 3 --each-node
	equal "$(outcome 2)" 'failed 6'
	contains "$(field 2 reason)" 'failed on n3'
	shell '[ $CREEL_NODE != n1 ] || exit 5; sleep 100' -N 3 --each-node
	equal "$(outcome 3)" 'failed 5'
}

@test "growing starts the command, shrinking ends it, and node files keep up" {
	site 3 && daemon n1 n2 n3
	shell "trap '' TERM; $worker" --each-node
	eventually test -s n1.file
	creel-resize --job 1 --grow 2
	equal "$(nodes_seen_on n1)" 'n1 n2 n3'
	eventually test -s n2.file -a -s n3.file
	creel-resize --job 1 --release n2
	equal "$(nodes_seen_on n1), $(nodes_seen_on n3)" 'n1 n3, n1 n3'
	eventually node_is n2 idle
	gone "$(<n2.worker)"
	rm n2.file
	creel-resize --job 1 --grow 1
	eventually test -s n2.file
	equal "$(nodes_seen_on n2)" 'n1 n3 n2'
	touch n1.go n2.go n3.go
	equal "$(outcome 1)" 'done 0'
}

@test "a restarted daemon does not run the command on its node again" {
	site 2 && daemon n1 n2
	shell "echo \$CREEL_NODE >>starts; $worker" -N 2 --each-node
	eventually has_lines starts 2
	touch n2.go
	stop_daemon n2 && daemon n2
	touch n1.go
	equal "$(outcome 1)" 'done 0'
	has_lines starts 2
}

@test "CPU time and peak memory count every node" {
	site 2 && daemon n1 n2
	shell '[ $CREEL_NODE = n1 ] || dd if=/dev/zero of=/dev/null bs=64M count=1' -N 2 --each-node --wait
	[[ $(creel-stat --json -o peak_mem 1) =~ [0-9]+ ]]
	((BASH_REMATCH[0] >= 64 << 20))
}

@test "cores that are handed back are vacated before another job gets them" {
	[ "$(nproc)" -ge 2 ] || skip 'needs two processors'
	site 1 2 && daemon n1
	held 0 -c 2
	shell 'grep Cpus_allowed_list /proc/self/status "/proc/$(cat starts)/status" -h'
	creel-resize --job 1 --release-cores 1
	equal "$(outcome 2)" 'done 0'
	cpus() { sed -n "$1p" creel-2.out | cut -f2 | tr , '\n' | while IFS=- read -r a b; do seq "$a" "${b:-$a}"; done; }
	equal "$({ cpus 1 && cpus 2; } | sort | uniq -d)" ''
}

@test "a shepherd with nothing to do leaves once its logbook is deleted" {
	site 2 && daemon n1 && daemon n2
	held 0 -N 2
	shepherd=$(eventually pgrep -f -P "$(<n2.pid)" 'creel-shepherd 1')
	stop_daemon n2
	rm -r "$BATS_TEST_TMPDIR"/state/*/*/runs.n2
	kill -CHLD "$shepherd" # or it would look in a minute
	eventually gone "$shepherd"
}
