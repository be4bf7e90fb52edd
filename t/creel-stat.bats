load helpers
load terminal

@test "live jobs are listed; finished ones by name, by state or with --all" {
	cluster --nodes 1 --cores 2
	run -3 creel-submit --wait --name three -- sh -c 'exit 3'
	gated a --name alive -c 2 --mem 64mb --time 1h
	eventually test -e a.up
	equal "$(creel-stat -o id,name,user,queue,state,exit,nodes,cores,mem,gpus,limit)" \
		"$(printf '%s\n' 'id name user queue state exit nodes cores mem gpus limit' \
			"2 alive $(id -un) batch running  n1 2 64mb 0 1h" | tr ' ' '\t')"
	equal "$(creel-stat -H -o state,exit,nodes 1)" $'failed\t3\tn1'
	equal "$(creel-stat -H -o id --all)" $'1\n2'
	equal "$(creel-stat -H -o id --state failed,done)" 1
	creel-stat --json 1 2 | jq -e '
		(.[0] | .submitted <= .started and .started <= .ended and .cpu_time >= 0 and .peak_mem > 0)
		and (.[1] | .id == 2 and .limit == 3600 and .mem == 67108864 and .ended == null)'
}

@test "every waiting job has a reason, and an expected start where it is known" {
	cluster --nodes 1 --cores 1
	gated a --time 1h
	eventually test -e a.up
	creel-submit --time 1m -- true
	creel-submit --hold -- true
	creel-submit --after 1 -- true
	creel-submit --begin +2h -- true
	creel-stat --json --state queued,held | jq -e 'map(.reason // empty) | unique | length == 4'
	creel-stat --json 1 2 | jq -e '.[1].expected - .[0].started | . > 3000 and . < 4000'
	contains "$(creel-stat 2)" "; expected "
}

@test "one job of a long queue still has its reason" {
	cluster --nodes 1 --cores 1 --no-sched
	for _ in {1..120}; do creel-submit -- true; done >/dev/null
	creel-submit --after 1 -- true
	[ -n "$(field 120 reason)" ]
	equal "$(field 121 reason)" "$(creel-stat -H -o reason | tail -n 1)"
}

@test "an array is one row, and its tasks are listed on request" {
	cluster --nodes 2 --cores 1
	# shellcheck disable=SC2016 # the job's shell expands it
	run -4 creel-submit --wait --array 2-6:2 -- sh -c 'exit $((CREEL_TASK_ID == 4 ? 4 : 0))'
	equal "$(creel-stat -H -o id,state,exit,tasks,array 1)" $'1\tfailed\t4\t3/3\t2-6:2'
	equal "$(field 1 nodes)" n1,n2
	equal "$(creel-stat -H -o id,exit --tasks 1)" $'1.2\t0\n1.4\t4\n1.6\t0'
	equal "$(creel-stat -H -o id --tasks --state failed)" 1.4
	equal "$(creel-stat -H -o id '1[4]' 1.2 '1[2,6]' '1[]' 1.creel | xargs)" '1.4 1.2 1.2 1.6 1 1'
	run -1 creel-stat 1.3
	contains "$output" "there is no task 1.3: the array has 2-6:2"
}

@test "filters select, and ids come from standard input however it was saved" {
	printf 'nodes: [{names: n1, cores: 1}]\nqueues: [{name: short}, {name: long}]\n' >site.yaml
	creel-init --config site.yaml
	creel-submit --name sweep-1 -- true
	creel-submit --name sweep-2 -q long --hold -- true
	creel-submit --name 'a[1]' -q long -- true
	ids() { creel-stat -H -o id "$@" | xargs; }
	equal "$(ids --name 'sweep-*')" '1 2'
	equal "$(ids --name 'a[1]')" 3
	equal "$(ids --queue long --state queued)" 3
	equal "$(ids --user "$(id -un)" --state HELD)" 2
	equal "$(ids --user 54321)" ''
	equal "$(ids --queue long 1 2)" 2
	equal "$(printf '\xef\xbb\xbf3\r\n\r\n 1,\t2' | ids -)" '3 1 2'
	equal "$(ids - </dev/null)" ''
	equal "$(creel-stat --json --name none)" '[]'
}

@test "mistakes are named, and an unknown job does not hide the others" {
	creel-init
	creel-submit -- true
	run -1 --separate-stderr creel-stat -H -o id 9 1
	equal "$output" 1
	run -2 creel-stat -o id,stat
	contains "$output" "did you mean 'state'?"
	run -2 creel-stat --state pending
	contains "$output" "queued held running"
	run -2 creel-stat --user ''
	run -2 creel-stat 1x
	run -2 creel-stat '1[1-2000000000]'
	run -1 creel-stat --queue bach
	contains "$output" "did you mean 'batch'?"
	run -1 sh -c 'creel-stat >/dev/full'
}

@test "a name cannot bring escapes, tabs or lines into a listing" {
	creel-init
	creel-submit --name $'a\tb\nc\e[31m"é' -- true
	creel-submit --name $'\xff' -- true
	equal "$(creel-stat -H -o name)" 'a\x09b\x0ac\x1b[31m"é'$'\n''\xff'
	equal "$(creel-stat --json | jq -j '.[].name')" $'a\tb\nc\e[31m"é\\xff'
	# A control, an overlong slash, a surrogate, a line separator, a turn of direction, and a stump.
	odd='\xc2\x9b\xc0\xaf\xed\xa0\x80\xe2\x80\xa8\xe2\x80\xae\xe6\x97'
	id=$(creel-submit --name "🧬$(printf %b "$odd")" -- true)
	equal "$(creel-stat -H -o name "$id")" "🧬$odd"
}

@test "a terminal gets aligned columns, and colour unless NO_COLOR is set" {
	creel-init
	creel-submit --name 日本語 -- true
	creel-submit --name x --hold -- true
	equal "$(NO_COLOR=1 on_terminal 'creel-stat -o id,name,nodes,state')" \
		$'ID  NAME    NODES  STATE\n 1  日本語  -      queued\n 2  x       -      held'
	contains "$(NO_COLOR='' on_terminal creel-stat)" $'\e[33mqueued\e[0m'
}

@test "--watch follows the named jobs to their end, and fits a terminal" {
	creel-init
	creel-submit --array 1-20 -- true
	creel-stat --watch -H -o state 1 >seen 3>&- &
	plain=$!
	on_terminal 'creel-stat --watch --tasks 1' >drawn 3>&- &
	eventually grep -q queued seen
	creel-cancel 1
	wait "$plain" $!
	equal "$(cat seen)" $'queued\ncancelled'
	contains "$(cat drawn)" "0 running, 0 waiting, 20 failed; the first 8 of 20 rows"
}

@test "a narrow terminal gets no empty columns, and a folded reason" {
	creel-init
	creel-submit --name a -- true
	creel-cancel 1 --reason 'the input was replaced while this job waited'
	run on_terminal 'stty cols 72; NO_COLOR=1 creel-stat 1'
	equal "$(xargs <<<"${lines[0]}")" "ID NAME USER QUEUE STATE EXIT REASON"
	run on_terminal 'stty cols 50; NO_COLOR=1 creel-stat -H 1'
	equal "${lines[1]}" "    the input was replaced while this job waited"
	run on_terminal 'stty cols 32; NO_COLOR=1 creel-stat -H -o id,nodes,reason 1'
	equal "$output" $'1  -  the input was replaced\n      while this job waited'
	run on_terminal 'stty cols 24; NO_COLOR=1 creel-stat --watch -H -o id,reason 1'
	equal "${lines[-1]}" '1  the input was replac>'
}

@test "a waiting job shows the memory and GPUs that it asks for, however it asked" {
	echo 'nodes: [{names: "n[1-2]", cores: 4, mem: 1gb, gpus: 1}]' >cluster.yaml
	creel-init --config cluster.yaml
	creel-submit -N 2 -c 3 --mem-per-core 10mb -- true
	creel-submit -n 2 --mem 10mb --gpus 1 -- true
	creel-submit -n 4 --total-mem 100mb -- true
	equal "$(creel-stat -H -o mem,gpus | xargs)" "60mb 0 10mb 1 100mb 0"
}
