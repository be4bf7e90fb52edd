#!/usr/bin/env bats
# The prologue, the epilogue and the health check.
# shellcheck disable=SC2016 # the hook's shell expands it

load helpers
load noded

@test "the prologue is over on every node before the script, and the epilogue before the end" {
	hook prologue '[ $CREEL_NODE = n1 ] || sleep 0.1; echo "before $CREEL_JOB_ID $CREEL_JOB_UID$SECRET" >>log'
	hook epilogue '[ $CREEL_NODE = n1 ] || sleep 0.1; echo after >>log'
	export SECRET=x
	site 2 && daemon n1 n2
	shell 'echo job >>log' -N 2 --wait
	equal "$(xargs <log)" "before 1 $UID before 1 $UID job after after"
}

@test "a failed prologue drains the node, and the job runs elsewhere" {
	hook prologue '[ $CREEL_NODE != n1 ] || { echo first; echo no scratch disk >&2; exit 3; }'
	site 2 && daemon n1 n2
	shell 'echo $CREEL_NODE >>ran' --wait
	equal "$(<ran)" n2
	node_is n1 drained
	equal "$(node_field n1 reason)" 'job 1: prologue exited with 3: no scratch disk'
}

@test "so it does when the node is not the job's first" {
	hook prologue '[ $CREEL_NODE != n2 ]'
	site 3 && daemon n1 n2 n3
	shell 'cat "$CREEL_NODEFILE" >>ran' -N 2 --wait
	equal "$(xargs <ran)" 'n1 n3'
	node_is n2 drained
}

@test "an epilogue that hangs is killed and drains the node, and the job keeps its status" {
	hook epilogue 'sleep 100 & echo $! >child; wait'
	conf 'hook_timeout = 300ms'
	site 1 && daemon n1
	shell 'exit 0'
	equal "$(outcome 1)" 'done 0'
	node_is n1 drained
	contains "$(node_field n1 reason)" 'epilogue took longer than 0.3s'
	eventually gone "$(<child)"
}

@test "a sick node takes no work until it is well, and an operator's drain stays" {
	hook health_check 'echo >>checks; [ ! -e sick ] || { echo fan stopped; exit 1; }'
	conf 'health_interval = 30ms'
	touch sick
	site 1
	shell true
	daemon n1
	node_is n1 drained
	in_state 1 queued
	equal "$(node_field n1 reason)" 'health check exited with 1: fan stopped'
	rm sick
	equal "$(outcome 1)" 'done 0'
	creel-nodes --drain --reason mine n1
	: >checks
	eventually awk 'END { exit NR < 3 }' checks
	equal "$(node_field n1 reason)" mine
}

@test "a node with no room for a job's directory is drained, and the job waits" {
	mkdir tmp
	conf "tmp_dir = \"$PWD/tmp\""
	site 1 && daemon n1
	rmdir tmp
	shell true
	eventually node_is n1 drained
	contains "$(node_field n1 reason)" "cannot make $PWD/tmp/"
	mkdir tmp
	creel-nodes --resume n1
	equal "$(outcome 1)" 'done 0'
}
