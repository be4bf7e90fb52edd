load helpers
load terminal

@test "a job's events are listed in order, with those that had no effect" {
	cluster --nodes 1 --cores 2
	creel-submit --wait -- true
	creel-submit --wait --array 1-2 -- true
	run -3 creel-cancel 1
	equal "$(creel-log -H -o event 1 | xargs)" 'submit start end cancel'
	equal "$(creel-log -H -o job,event 2.2 | xargs)" '2 submit 2.2 start 2.2 end'
	equal "$(creel-log --json 1 | jq -r '.[].void // empty')" 'it has already finished'
	creel-log --json | jq -e 'map(.record) == [range(1; length + 1)] and .[0].event == "spool"'
	run -1 creel-log 9
	equal "$output" "creel-log: there is no job 9"
}

@test "a job's events outlast packing, and the forgetting of other jobs" {
	creel-init
	creel-submit -- true && creel-submit --hold --name kept -- true
	creel-cancel 1
	for _ in $(seq 140); do creel-alter 2 --hold; done
	creel-conf set history.keep 0.001s
	forgotten() { creel-sched && ! creel-stat 1; }
	eventually forgotten
	[ -e "$CREEL_SPOOL/journal/0.pack" ]
	run -1 creel-log 1
	equal "$(creel-log -H -o job,event 2 | uniq -c | xargs)" '1 2 submit 140 2 hold'
	equal "$(creel-log -H 2)" "$(creel-log -H | awk '$4 == 2')"
}

@test "-f shows events as they come, until the job ends" {
	creel-init
	creel-submit -- true
	creel-log -f --json -o event 1 >seen 3>&- &
	eventually grep -q submit seen
	creel-cancel 1
	wait $!
	equal "$(cat seen)" $'{"event":"submit"}\n{"event":"cancel"}'
}

@test "a job's output is followed by id, from before it starts to its end" {
	cluster --nodes 1 --cores 1
	creel-submit --hold -o 'out-%j' -e err -- \
		sh -c 'echo one; until [ -e go ]; do sleep 0.02; done; echo two; echo bad >&2'
	run -1 creel-log --output 1
	contains "$output" "has not run"
	(cd / && exec creel-log -f --output 1) >seen 3>&- &
	creel-alter --release 1
	eventually grep -q one seen
	touch go
	wait $!
	equal "$(cat seen)" $'one\ntwo'
	equal "$(creel-log --error 1)" bad
}

@test "a task's output is found, and output that was thrown away is not" {
	cluster --nodes 1 --cores 2
	printf 'echo a\necho b\n' | creel-submit --wait --each-line
	equal "$(creel-log --output 1.2)" b
	equal "$(echo 1.1-2 | creel-log --output -)" $'==> 1.1 <==\na\n\n==> 1.2 <==\nb'
	equal "$(field 1.2 command)" "echo b"
	run -1 creel-stat -H -o id '1[2-9]'
	equal "${#lines[@]}" 2
	run -1 creel-log --output 1
	contains "$output" "such as 1.1"
	creel-submit --wait -o /dev/null -- true
	run -1 creel-log --output 2
	contains "$output" "goes to /dev/null"
	equal "$(field 2 command)" true
}

@test "a terminal gets the details as people write them, and a pipe as the journal does" {
	creel-submit --time 90s -- true
	creel-cancel --reason 'a 100% slip' 1
	contains "$(creel-log -o detail 1)" "reason=a%20100%25%20slip"
	run -0 on_terminal 'creel-log -o detail 1'
	contains "$output" "limit=1m30s"
	contains "$output" "reason='a 100% slip'"
}

@test "following ends when the reader does" {
	creel-submit -- true
	for command in 'creel-log -f' 'creel-log -f --output 1' 'creel-stat --watch'; do
		run -0 timeout 60 sh -c "$command | sleep 0.1"
	done
}
