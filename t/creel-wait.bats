load helpers

@test "the exit status is the job's, or the first failure's" {
	cluster --nodes 1 --cores 2
	creel-submit -- true
	creel-submit -- sh -c 'exit 3'
	creel-submit -- sh -c 'kill -USR1 $$'
	creel-submit --time 50ms -- sleep 100
	creel-submit --after-ok 2 -- true
	run -0 creel-wait 1
	run -3 creel-wait 1 2 3
	run -"$((128 + $(kill -l USR1)))" creel-wait - <<<'1 3 2'
	run -143 creel-wait 4
	contains "$output" "job 4 ran out of time"
	run -125 creel-wait 5
	contains "$output" "job 5 was cancelled: "
}

@test "--timeout gives up with 124, and leaves the job" {
	creel-init
	creel-submit -- true
	run -124 creel-wait --timeout 20ms 1
	run -124 creel-wait --timeout 0 --all
	in_state 1 queued
}

@test "an unknown job fails at once, even beside one that waits" {
	creel-init
	creel-submit -- true
	run -1 creel-wait 9 1
	contains "$output" "there is no job 9"
	run -2 creel-wait
	run -0 creel-wait --name none
}

@test "--any names the job that ended, and a task can be waited for alone" {
	cluster --nodes 1 --cores 2
	gated a
	gated b
	creel-wait --any 1 2 >first 3>&- &
	touch b.go
	wait $!
	equal "$(cat first)" 2
	# shellcheck disable=SC2016 # the job's shell expands it
	creel-submit --array 1-2 -- sh -c '[ "$CREEL_TASK_ID" = 1 ] || sleep 100'
	creel-wait 3.1
	run -124 creel-wait --timeout 0 3
}

@test "a job that waits for --all does not wait for itself" {
	cluster --nodes 1 --cores 2
	gated a
	creel-submit -- sh -c 'touch a.go; creel-wait --all'
	creel-wait 2
	in_state 1 "done"
}

@test "many jobs get a progress bar, but only on a terminal" {
	creel-init
	creel-submit --array 1-4 -- true
	creel-cancel 1.1
	TERM=xterm SHELL=/bin/sh script -qfec 'creel-wait 1' drawn </dev/null >/dev/null 3>&- &
	eventually grep -qs '\[###*\.*\] 1/4 .*3 waiting, 1 failed' drawn
	run -124 creel-wait --timeout 250ms 1
	equal "$output" "creel-wait: job 1 has not ended after 0.25s"
	creel-cancel 1
	status=0
	wait $! || status=$?
	equal "$status" 125
}

@test "a waiter is not woken by other jobs" {
	creel-init
	creel-submit -- true
	creel-wait 1 2>/dev/null 3>&- &
	wakes() { awk '/^voluntary/ { print $2 }' "/proc/$!/status"; }
	listening() { find "/proc/$!/fd" -lname '*/bells/*' | grep -q .; }
	eventually listening
	before=$(wakes)
	for _ in {1..20}; do creel-cancel "$(creel-submit -- true)"; done
	(($(wakes) - before < 10))
	creel-cancel 1
	status=0
	wait $! || status=$?
	equal "$status" 125
}

@test "a cancelled task does not hide that others failed" {
	cluster --nodes 1
	creel-submit --array 1-3 --hold -- false
	creel-cancel 1.3
	creel-alter 1 --release
	run -125 creel-wait 1
	contains "$output" "3 of 3 tasks did not succeed, first one that was cancelled"
}
