#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # ranks' shells expand the quoted text; run sets stderr
load helpers
load describe
load launch
load terminal

where='echo $CREEL_RANK:$CREEL_NODE'
lingers='echo $$ >>pids; exec sleep 600'

two_nodes() {
	cluster --nodes 2 --cores 2
	hold -N 2 -c 2
}

@test "ranks know who and where they are, and get their own node's variables" {
	two_nodes
	equal "$(in_line step -n 4 sh -c 'echo $CREEL_RANK/$CREEL_SIZE $CREEL_LOCAL_RANK $CREEL_NODE $CREEL_JOB_ID')" \
		"0/4 0 n1 1,1/4 1 n1 1,2/4 0 n2 1,3/4 1 n2 1"
	equal "$(step sh -c 'test -d "$TMPDIR" && echo "$TMPDIR"' | sort -u | wc -l)" 2
	equal "$(PMI_RANK=9 PMIX_RANK=9 step -n 1 --spmd multi sh -c 'echo "$PMI_RANK$PMIX_RANK"')" ""
}

@test "a step's own options choose among the job's nodes" {
	two_nodes
	equal "$(in_line step sh -c "$where")" 0:n1,1:n2
	equal "$(in_line step -n 4 --order cyclic sh -c "$where")" 0:n1,1:n2,2:n1,3:n2
	equal "$(in_line step -N 1 -np 2 sh -c "$where")" 0:n1,1:n1
	equal "$(in_line step --node n2 --per-core 2 sh -c "$where")" 0:n2,1:n2,2:n2,3:n2
	equal "$(in_line step --threads 2 sh -c 'echo $CREEL_NODE:$OMP_NUM_THREADS')" n1:2,n2:2
	run -0 step --dry-run -n 3 touch ran
	contains "$output" n2
	[ ! -e ran ]
}

@test "what a step cannot have is refused, with the numbers" {
	two_nodes
	run -1 step -n 5 true
	contains "$output" "5 processes do not fit: there is room for 4"
	run -1 step -N 3 true
	contains "$output" "--nodes is 3, but the job has only 2"
	run -1 step -c 3 true
	contains "$output" "0 of the job's nodes have 3 cores"
	run -1 step --node n9 true
	contains "$output" "n9 is not one of the job's nodes, which are n1,n2"
	run -1 step --spmd nonesuch true
	contains "$output" "no launcher 'nonesuch'"
	run -2 step --time 1m true
	contains "$output" "--time describes a new job"
	run -2 creel-run --array 1-2 true
	run -2 creel-run
	run -1 creel-run --job 9 true
}

@test "arguments, environment, directory, umask and limits arrive as they are" {
	two_nodes
	mkdir sub
	cd sub
	umask 027
	ulimit -Ss 4000
	equal "$(step --node n2 sh -c 'ulimit -s')" 4000
	ODD=$'a\nb\xff' step --node n2 --env MORE=1 sh -c 'printf "%s|" "$ODD" $MORE "${PWD##*/}" $(umask) "$@"' \
		sh '' '$x y' >got
	printf 'a\nb\xff|1|sub|0027||$x y|' | cmp - got
}

@test "several commands share one launch" {
	two_nodes
	equal "$(in_line step -l -n 3 echo master : echo worker)" "0: master,1: worker,2: worker"
	equal "$(in_line step -l -n 2 echo a : -n 1 echo b)" "0: a,1: a,2: b"
	equal "$(echo a:b | step -n 1 --literal cut -d : -f 2)" b
	run -2 step cut -d : -f 2
	contains "$output" "use --literal"
	run -1 step -n 1 echo a : echo b
	contains "$output" "leave none for echo"
}

@test "output comes in whole lines, each stream apart, and none is lost" {
	two_nodes
	step -n 4 sh -c 'echo E >&2; yes $(printf "%0777d" 0 | tr 0 $CREEL_RANK) | head -n 3000' 2>err | cat >out
	equal "$(sort out | uniq -c | awk '{ print $1, length($2) }' | paste -sd,)" \
		"3000 777,3000 777,3000 777,3000 777"
	equal "$(paste -sd, err)" E,E,E,E
	equal "$(in_line step -l printf 'a\nb')" "0: a,0: b,1: a,1: b"
	equal "$(step -l head -c 3000000 /dev/zero | tr -cd '\0' | wc -c)" 6000000
}

@test "a line is passed on while its rank still runs, and half of one waits" {
	two_nodes
	start_step sh -c 'printf "one\nt"; until [ -e go ]; do sleep 0.02; done; echo wo'
	eventually lines_in out 2
	equal "$(cat out)" $'one\none'
	touch go
	ends_with 0
	equal "$(in_line cat out)" one,one,two,two
}

@test "standard input goes to rank 0 alone, byte for byte" {
	two_nodes
	head -c 3000000 /dev/urandom >data
	step -n 4 cat <data >copy
	cmp data copy
	equal "$(yes | step -n 1 head -n 1)" y
	equal "$(step -n 1 wc -c <&-)" 0
	step -n 1 --input data -o copy.%j cat
	cmp data copy.1
}

@test "a rank that fails ends the rest, with its status" {
	two_nodes
	start_step -n 4 sh -c '[ $CREEL_RANK = 3 ] || { '"$lingers"'; }; until [ -e go ]; do sleep 0.02; done; kill -SEGV $$'
	eventually lines_in pids 3
	touch go
	ends_with 139
	equal "$(cat err)" "creel-run: rank 3 on n2 was killed by SEGV"
	all_gone pids
	run -127 step no-such-program
	contains "$output" "cannot run no-such-program: No such file"
	equal "${#lines[@]}" 1
	cp /bin/true here
	run -127 step here
	contains "$output" "put ./ before it"
	run -127 step 'true | true'
	contains "$output" "use sh -c"
	run -126 step -n 1 /etc/passwd
}

@test "a rank that ignores TERM is killed after the grace time" {
	two_nodes
	creel-conf set scheduler.kill_grace 50ms
	run -5 step sh -c 'trap "" TERM; [ $CREEL_RANK = 1 ] || { '"$lingers"'; }; until [ -s pids ]; do sleep 0.02; done; exit 5'
	all_gone pids
}

@test "--keep-going lets the rest finish" {
	two_nodes
	start_step --keep-going sh -c '[ $CREEL_RANK = 0 ] || exit 3; until [ -s err ]; do sleep 0.02; done; echo finished'
	ends_with 3
	equal "$(cat out)" finished
}

@test "signals are passed on, also while nobody reads the output" {
	two_nodes
	start_step sh -c 'trap "echo got >>heard" USR1; echo >>up; while :; do sleep 0.02; done'
	eventually lines_in up 2
	kill -USR1 "$runner"
	eventually lines_in heard 2
	kill -TERM "$runner"
	ends_with 143

	creel-conf set scheduler.kill_grace 50ms
	rm out
	mkfifo out
	exec 8<>out
	start_step sh -c 'echo $$ >>pids; exec yes'
	eventually lines_in pids 2
	kill -TERM "$runner"
	ends_with 143
	all_gone pids
}

@test "TSTP stops the ranks, CONT resumes them, and a second INT kills them" {
	stopped() { grep -q '^State:.T' "/proc/$1/status"; }
	two_nodes
	start_step --node n2 sh -c 'trap "" INT TERM; '"$lingers"
	eventually lines_in pids 1
	kill -TSTP "$runner"
	eventually stopped "$(cat pids)"
	eventually stopped "$runner"
	kill -CONT "$runner"
	eventually grep -q '^State:.S' "/proc/$(cat pids)/status"
	interrupted() { kill -INT "$runner" 2>/dev/null; all_gone pids; }
	eventually interrupted
	ends_with 130
}

@test "each rank sees the GPUs that the job has on its own node" {
	cluster --config <(echo 'nodes: [{names: a, cores: 1, gpus: 2}, {names: b, cores: 1, gpus: 0}]')
	equal "$(in_line batch --select 1:ngpus=2+1:ncpus=1 -- \
		creel-run sh -c 'echo $CREEL_NODE=${CUDA_VISIBLE_DEVICES-unset}')" a=0,1,b=unset
}

@test "ranks end when creel-run is killed, or its output is closed or cannot be written" {
	two_nodes
	start_step sh -c "$lingers"
	eventually lines_in pids 2
	kill -KILL "$runner"
	eventually all_gone pids
	step yes | head -n 1
	equal "${PIPESTATUS[0]}" 141
	run -1 step -o /dev/full -e err echo text
	contains "$output" "cannot write the output: No space left"
}

@test "a node's step program that dies takes its ranks, and the step fails" {
	two_nodes
	start_step sh -c 'echo $PPID >host.$CREEL_NODE; '"$lingers"
	eventually lines_in pids 2
	kill -KILL "$(cat host.n2)"
	ends_with 125
	contains "$(cat err)" "n2 was lost"
	eventually all_gone pids
}

@test "steps side by side take different cores while there are any" {
	two_nodes
	for _ in 1 2 3 4; do
		step -n 1 sh -c 'echo $CREEL_NODE >>nodes; exec sleep 600' &
	done
	eventually lines_in nodes 4
	equal "$(in_line cat nodes)" n1,n1,n2,n2
	equal "$(step -n 4 echo shared | wc -l)" 4
}

@test "ranks are bound to cores of their own where those are real" {
	cluster
	cores=$(creel-nodes -H -o cores)
	((cores > 1)) || skip "needs two cores"
	hold -n 2
	equal "$(step grep Cpus_allowed_list /proc/self/status | sort -u | wc -l)" 2
}

@test "a step uses nodes gained, and outlives one that is released" {
	cluster --nodes 2 --cores 1
	hold
	equal "$(creel-resize --job 1 --grow 1 --timeout 30s)" n2
	start_step sh -c "$where"'; until [ -e go ]; do sleep 0.02; done; echo finished'
	eventually lines_in out 2
	creel-resize --job 1 --release n2
	touch go
	ends_with 0
	equal "$(in_line cat out)" 0:n1,1:n2,finished
	contains "$(cat err)" "n2 has left the job"
}

@test "it listens on loopback, where callers without the secret get nothing and block nothing" {
	two_nodes
	kill -STOP "$(daemon_of n2)"
	start_step sh -c "$where"
	eventually lines_in out 1
	address=$(ss -Hltnp | awk -v pid="pid=$runner," 'index($0, pid) { print $4 }')
	equal "${address%:*}" 127.0.0.1
	exec 8<>"/dev/tcp/${address/://}"
	printf '\0\0\0\0\0\0\0\0\0\0\0\1\0\0\0\40%032d' 0 >&8
	equal "$(wc -c <&8)" 0
	for _ in {1..100}; do
		# shellcheck disable=SC2034 # it only has to stay open
		exec {silent}<>"/dev/tcp/${address/://}"
	done
	equal "$(find "$CREEL_SPOOL/bodies" -type f ! -perm 600)" ""
	kill -CONT "$(daemon_of n2)"
	ends_with 0
	equal "$(in_line cat out)" 0:n1,1:n2
	equal "$(find "$CREEL_SPOOL/bodies" -type f | wc -l)" 1
}

@test "a step that waits for a silent node ends with its job" {
	two_nodes
	kill -STOP "$(daemon_of n2)"
	start_step sh -c 'echo ran'
	eventually lines_in out 1
	creel-cancel 1
	ends_with 143
	contains "$(cat err)" "n2 did not start its ranks: the job is ending"
}

@test "a node on another machine connects back over the network" {
	((EUID == 0)) && unshare --net ip link add name near type veth peer name far ||
		skip "needs root, and network namespaces"
	creel-init --config <(echo 'nodes: [{names: "n[1-2]", cores: 1}]') >/dev/null
	cat >near.sh <<-'E'
		ip link set lo up
		unshare --net --uts sh -c 'hostname elsewhere; ip link set lo up; : >apart
			until ip address add 198.51.100.2/24 dev far 2>/dev/null; do sleep 0.02; done
			ip link set far up; exec creel-noded --node n2' >/dev/null 2>&1 &
		until [ -e apart ]; do sleep 0.02; done
		ip link add name near type veth peer name far netns $!
		ip address add 198.51.100.1/24 dev near
		ip link set near up
		creel-noded --node n1 >/dev/null 2>&1 &
		creel-sched --watch >/dev/null 2>&1 &
		CREEL_ADDRESS=198.51.100.1 creel-run -N 2 -l hostname >out
		CREEL_ADDRESS=203.0.113.1 creel-run -N 2 true 2>err || echo $? >status
	E
	unshare --net sh -e near.sh 3>&-
	equal "$(in_line cat out)" "0: $(hostname),1: elsewhere"
	equal "$(cat status)" 1
	contains "$(cat err)" "cannot connect to this host as 203.0.113.1, set CREEL_ADDRESS"
}

@test "outside a job it submits one, which ends as its ranks do" {
	cluster --nodes 2 --cores 2
	equal "$(in_line creel-run -n 3 sh -c "$where")" 0:n1,1:n1,2:n2
	equal "$(field 1 name,state)" $'sh\tdone'
	run -4 creel-run -- sh -c 'exit 4'
	equal "$output" ""
	equal "$(field 2 state,exit)" $'failed\t4'
	run -143 creel-run --time 100ms sleep 600
	contains "$output" "job 3 ran out of time"
	run -125 creel-run --chdir missing true
	contains "$output" "cannot enter $PWD/missing"
	run -1 creel-run -n 5 true
	equal "$(in_line creel-run echo master : echo worker)" master,worker
	equal "$(ls)" ""
}

@test "a hang-up cancels the attached job, waiting or running, and so ends a kill" {
	cluster --nodes 1 --cores 1
	creel-run sh -c "$lingers" 2>err 3>&- &
	first=$!
	eventually lines_in pids 1
	creel-run true 3>&- &
	runner=$!
	eventually in_state 2 queued
	kill -HUP "$runner"
	ends_with 129
	in_state 2 cancelled
	kill -HUP "$first"
	eventually in_state 1 cancelled

	creel-run sh -c "$lingers" 3>&- &
	eventually lines_in pids 2
	kill -KILL $!
	run -129 creel-wait 3
	all_gone pids
}

@test "a signal for an attached job reaches its ranks" {
	cluster --nodes 1 --cores 1
	creel-run sh -c 'trap "exit 9" USR1; : >up; while :; do sleep 0.02; done' 3>&- &
	runner=$!
	eventually test -e up
	creel-alter 1 --signal USR1
	ends_with 9
}

@test "--pty gives a shell on a terminal of the user's size, in a new job or a running one" {
	cluster --nodes 2 --cores 1
	hold
	run -0 on_terminal 'creel-run --job 1 --pty sh -c "stty size; echo \$CREEL_NODE </dev/tty"; stty -a'
	contains "$output" $'12 200\nn1'
	contains "$output" " icanon"
	SHELL=/bin/sh run -6 creel-run --pty <<<'tty; echo on-$CREEL_NODE; exit 6'
	contains "$output" /dev/pts/
	contains "$output" on-n2
}

@test "--spmd starts a submitted command or script once, on every process, or by a launcher" {
	cat >cluster.yaml <<-'E'
		nodes: [{names: "n[1-2]", cores: 2}]
		launchers:
		  site: echo $CREEL_SIZE $(cat $CREEL_HOSTFILE)
		  OpenMPI: multi
	E
	cluster --config cluster.yaml
	printf '#!/bin/sh\n%s $1\n' "$where" >job.sh
	equal "$(batch -n 3 -- sh -c 'echo once')" once
	equal "$(in_line batch -n 3 --spmd multi job.sh :)" "0:n1 :,1:n1 :,2:n2 :"
	equal "$(batch -n 3 --spmd site -- program '$(touch ran)')" '3 n1 n1 n2 program $(touch ran)'
	equal "$(batch --spmd http://www.ogf.org/jsdl/2007/02/jsdl-spmd/openmpi -- sh -c 'echo "[$PMI_RANK]"')" "[]"
	equal "$(batch --spmd MPICH2 -- sh -c 'echo "[$PMI_RANK]"')" "[0]"
}

@test "creel-rsh runs a shell command on one of the job's nodes" {
	cluster --nodes 2 --cores 1
	run -3 batch -N 2 -- creel-rsh n2 echo '$CREEL_NODE;' exit 3
	equal "$output" n2
	run -255 batch -- creel-rsh n2 true
	contains "$output" "n2 is not one of the job's nodes"
	run -255 creel-rsh n2 true
	contains "$output" "only inside a job"
}

@test "the manual's examples run" {
	cluster --nodes 2 --cores 2
	SHELL=/bin/sh run -0 examples creel-run.1
	contains "$output" "3: n2"
}

@test "a job whose submitter died while it waited is cancelled, and says so" {
	cluster --nodes 1 --no-sched
	creel-conf set scheduler.node_timeout 1s
	creel-run true 3>&- &
	eventually in_state 1 queued
	kill -KILL $!
	creel-sched
	eventually in_state 1 cancelled
	equal "$(field 1 reason)" "its submitter is gone"
}
