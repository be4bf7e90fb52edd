load helpers
load mail
load terminal

site() {
	cat >site.yaml <<-EOF
		nodes:
		  - {names: "n[1-2]", cores: 4, mem: 1gb, gpus: 2, labels: {ib: A}}
	EOF
}

node_is() { [ "$(creel-nodes -H -o state "$1")" = "$2" ]; }

@test "nodes show what they have, what is free and who is on them" {
	site
	cluster --config site.yaml
	gated a -c 3 --mem 256mb --gpus 1
	eventually test -e a.up
	equal "$(creel-nodes -H | tr '\t' ' ')" $'n1 busy 4 1 1gb 2 ib=A 1 \nn2 idle 4 4 1gb 2 ib=A  '
	equal "$(creel-nodes -H -o free_mem,free_gpus,use n1)" $'768mb\t1\t0.75'
	contains "$(on_terminal creel-nodes)" '[############....]'
	run -0 creel-nodes --prometheus
	contains "$output" 'creel_node_state{node="n1",state="busy"} 1'
	contains "$output" 'creel_node_allocated_cores{node="n1"} 3'
	contains "$output" 'creel_node_memory_bytes{node="n2"} 1073741824'
	contains "$output" 'creel_queue_tasks{queue="batch",state="running"} 1'
}

@test "a drained node finishes its jobs and takes no more until resumed" {
	cluster --nodes 2 --cores 2
	gated a
	eventually test -e a.up
	creel-nodes --drain --reason 'bad fan' 'n[1-2]'
	equal "$(creel-nodes -H -o state,free,reason)" $'draining\t0\tbad fan\ndrained\t0\tbad fan'
	creel-nodes --drain --wait n2
	equal "$(creel-nodes -H -o reason n2)" "bad fan"
	creel-submit -- true
	creel-sched
	in_state 2 queued
	creel-nodes --resume n2
	creel-nodes --resume n2
	creel-wait 2
	equal "$(field 2 nodes)" n2
}

@test "a drain can be waited for, and --node shows the tasks that are left" {
	cluster --nodes 2 --cores 1
	gated a --array 1-2
	eventually node_is n1 busy && eventually node_is n2 busy
	equal "$(creel-stat -H -o id --node n1,n2)" $'1.1\n1.2'
	equal "$(creel-stat -H -o nodes --node n2 1)" n2
	run -1 creel-stat --node n9
	creel-nodes --drain --wait n2 3>&- &
	eventually node_is n2 draining
	kill -0 $!
	creel-cancel --node n2
	wait $!
	equal "$(creel-stat -H -o nodes --tasks)" n1
}

@test "a dead node's jobs can be given up at once, and their logs and mail say so" {
	sendmail_to "$PWD/mail"
	cluster --nodes 1
	gated a --mail abort
	eventually test -e a.up
	run -1 creel-nodes --lose n1
	contains "$output" "not down"
	kill -KILL "$(creel-local status -H -o name,pid | awk '$1 == "n1" { print $2 }')"
	creel-conf set scheduler.node_timeout 0.2s
	eventually node_is n1 down
	contains "$(field 1 reason)" "n1 is down"
	creel-nodes --lose n1
	in_state 1 lost
	eventually mails 1
	equal "$(creel-log -H -o event 1 | tail -2 | xargs)" "down lose"
	creel-nodes --drain --reason fan n1
	equal "$(creel-nodes -H -o state,reason)" $'drained\tfan; no heartbeat from its daemon'
	run -0 creel-nodes --resume n1
	contains "$output" "until its daemon is started"
}

@test "a drain for later is announced" {
	cluster --nodes 1 --no-sched
	creel-nodes --drain --at 2099-01-01T08:00 --reason move n1
	equal "$(creel-nodes -H -o state,reason)" $'idle\tdrains at 2099-01-01T08:00:00: move'
	id=$(creel-submit -- true)
	contains "$(field "$id" reason)" "(1 node will be drained by 2099-01-01T08:00:00, before its time"
	creel-nodes --drain n1
	contains "$(field "$id" reason)" "(1 node is down or drained)"
}

@test "a node without a daemon is down, and a wrong name changes nothing" {
	site
	creel-init --config site.yaml
	run -1 creel-nodes --drain n1 n9
	contains "$output" "there is no node 'n9'"
	run -2 creel-nodes --drain
	run -2 creel-nodes --reason why n1
	equal "$(creel-nodes -H -o state,reason n1)" $'down\tits daemon has never run'
}

@test "a terminal shows a true label by its name" {
	creel-init --config <(echo 'nodes: {names: n1, labels: {a: true, b: truer, c: true}}')
	equal "$(on_terminal 'creel-nodes -H -o labels')" a,b=truer,c
	equal "$(creel-nodes -H -o labels)" a=true,b=truer,c=true
}

@test "long labels and reasons are folded to fit 80 columns" {
	creel-init --config <(echo 'nodes: {names: n1, cores: 4, mem: 1gb, labels: {switch: s1, rack: r1, fabric: 日本語日本語日本語}}')
	creel-nodes --drain --reason 'the second fan makes a noise' n1
	run on_terminal 'stty cols 80; NO_COLOR=1 creel-nodes'
	(($(LC_ALL=C.UTF-8 wc -L <<<"$output") <= 80))
	equal "$(grep -o '[日本語]*' <<<"$output" | tr -d '\n')" 日本語日本語日本語
	contains "$output" noise
}
