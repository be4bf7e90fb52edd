# shellcheck disable=SC2016 # single quotes leave variables to the job's shell
load helpers
load describe

setup() { common_setup && site; }

@test "what is named changes, and the rest stays" {
	creel-submit --hold -N 2 -c 2 --mem 1g -t 1h --name old -- true
	creel-alter 1 -c 4 --name new --queue short
	equal "$(field 1 name,queue,cores,mem,limit,state)" $'new\tshort\t8\t2gb\t1h\theld'
	creel-alter 1 --select 3:ncpus=1 --release
	equal "$(field 1 cores,state)" $'3\tqueued'
	creel-submit -- true
	creel-alter 2 -n 20
	equal "$(field 2 cores)" 20
}

@test "a change is checked as a submission is" {
	creel-submit --hold -t 2h -- true
	refused "job 1: " creel-alter 1 -c 9 --release
	refused 1h creel-alter 1 -q short
	refused "earlier" creel-alter 1 --after 1
	refused "job 9: " creel-alter 9 1 --priority 1
	equal "$(field 1 cores,queue,state)" $'1\tbatch\theld'
	run -2 creel-alter 1
	run -2 creel-alter --hold
	run -2 creel-alter 1 --time 5
	run -2 creel-alter 1 --key k
	run -2 creel-alter 1 --array 1-5
}

@test "jobs are chosen by name, or from standard input" {
	for name in a b a; do creel-submit --name $name -- true; done
	creel-alter --name a --hold -t 5m
	equal "$(creel-stat -H -o id,limit --state held | xargs)" "1 5m 3 5m"
	echo 2 3 | creel-alter - -q short -t 1m
	equal "$(creel-stat -H -o id --queue short | xargs)" "2 3"
}

@test "files and environment change, and no old body is left" {
	cluster
	mkdir sub
	printf 'echo $A $B\necho second\n' | A=1 B=2 creel-submit --each-line --hold
	creel-alter 1 --chdir sub -o 'out.%a' --env B=3 --array %1 --release
	creel-wait 1
	equal "$(cat sub/out.{1,2})" $'1 3\nsecond'
	equal "$(find "$CREEL_SPOOL/bodies" -type f | wc -l)" 1
}

@test "a running job takes a signal and a new limit, but no other shape" {
	cluster
	creel-submit -- sh -c 'trap ": >got" USR1; : >up; while :; do sleep 0.02; done'
	eventually test -e up
	creel-alter 1 --signal USR1
	eventually test -e got
	refused running creel-alter 1 -c 2
	creel-alter 1 --time 1ms
	eventually in_state 1 timeout
	refused finished creel-alter 1 --time 1h
}

@test "--requeue runs only an array's failed tasks again" {
	cluster
	run -1 creel-submit --array 1-3 --wait -- \
		sh -c 'echo $CREEL_TASK_ID >>ran; [ $CREEL_TASK_ID != 2 ] || [ -e mended ]'
	contains "$output" "job 1 failed: 1 of 3 tasks did not succeed, first 1.2"
	equal "$(field 1 reason)" "1 of 3 tasks did not succeed, first 1.2"
	touch mended
	creel-alter 1 --requeue
	creel-wait 1
	equal "$(sort ran | xargs)" "1 2 2 3"
}

@test "--requeue leaves cancelled tasks alone, unless they are named or are all" {
	cluster
	creel-submit --hold --array 1-3 -- sh -c 'echo $CREEL_TASK_ID >>ran; [ $CREEL_TASK_ID = 1 ] || [ -e mended ]'
	creel-cancel 1
	creel-alter 1 --requeue --begin +1h
	creel-cancel 1.3
	creel-alter 1 --begin +0s
	run ! creel-wait 1
	touch mended
	creel-alter 1 --requeue
	run ! creel-wait 1
	equal "$(sort ran | xargs)" "1 2 2"
	refused "name others" creel-alter 1 --requeue
	creel-alter 1.3 --requeue
	creel-wait 1
	equal "$(sort ran | xargs)" "1 2 2 3"
}

@test "--requeue with changes gives a job that ran out of time more" {
	cluster
	run -143 creel-submit -t 50ms --wait -- sh -c 'echo ran >>runs; [ -n "$FAST" ] || sleep 60'
	refused --requeue creel-alter 1 --time 1h
	refused "9 cores" creel-alter 1 --requeue -c 9
	equal "$(field 1 state,limit)" $'timeout\t0.05s'
	: >runs
	creel-alter --state timeout --requeue --time 1h --env FAST=1
	creel-wait 1
	equal "$(field 1 state,limit) $(<runs)" $'done\t1h ran'
	creel-submit --begin +1h -- true
	refused "has not finished" creel-alter 2 --requeue --time 1h
	equal "$(field 2 state)" queued
}
