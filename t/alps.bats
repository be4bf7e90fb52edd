# A job's life on a Cray, against the stand-in apbasil.
# shellcheck disable=SC2016 # jobs expand their own variables

load helpers
load alps
load mail
load sandbox

setup() { alps_setup; }

field_is() { [ "$(field "$1" "$2")" = "$3" ]; }
holds() { [ "$(held)" = "$1" ]; }
up() { eventually test -e "$1.up"; }

@test "the inventory becomes labelled nodes, which follow it and outlast a reload" {
	put nodes "40-41" "42 INTERACTIVE" "43 BATCH SUSPECT" 260-261
	hold 41
	cray
	equal "$(creel-nodes -H -o name,state,cores,mem,labels,reason | grep nid | tr '\t' ' ' | sed 's/ $//')" \
		"nid00040 idle 16 32gb cabinet=c0-0,chassis=c0-0c0,blade=c0-0c0s10
nid00041 down 16 32gb cabinet=c0-0,chassis=c0-0c0,blade=c0-0c0s10 held by ALPS reservation 41
nid00043 down 16 32gb cabinet=c0-0,chassis=c0-0c0,blade=c0-0c0s10 ALPS has it as SUSPECT
nid00260 idle 16 32gb cabinet=c1-0,chassis=c1-0c1,blade=c1-0c1s1
nid00261 idle 16 32gb cabinet=c1-0,chassis=c1-0c1,blade=c1-0c1s1"
	creel-conf load
	cluster
	creel-submit --wait -N 2 --group cabinet -- true
	equal "$(field 1 nodes)" nid00260,nid00261
	put nodes 40-43
	rm "$APBASIL_DIR/held/41"
	eventually node_is nid00041 idle
	node_is nid00042 idle
	node_is nid00260 down
	equal "$(count RELEASE)" 1
}

@test "an old engine is spoken to in its own version" {
	put versions 1.0
	cray
	equal "$(grep ENGINE "$APBASIL_DIR/log" | cut -d' ' -f2 | xargs)" "1.4 1.3 1.2 1.1 1.0"
	creel-submit --wait -- true
	contains "$(requests CONFIRM)" admin_cookie=
	contains "$(requests RESERVE)" "width=1 depth=32 nppn=1 nodes=40"
}

@test "the script runs on a login node, in the session for which its topology was reserved" {
	cray
	creel-submit --wait -n 7 --per-machine 4 --threads 2 -o out -- \
		sh -c 'echo $CREEL_NODE $(cat $CREEL_NODEFILE); cat $APBASIL_DIR/held/1; ps -o sid= $$'
	equal "$(sed -n 1p out)" "login1 nid00040 nid00041"
	equal "$(sed -n 2p out | cut -d' ' -f3,4)" "$(id -un) $(sed -n 3p out | xargs)"
	contains "$(requests RESERVE)" "width=4 depth=2 nppn=4 nppcu=1 reservation_mode=EXCLUSIVE nodes=40"
	contains "$(requests RESERVE)" "width=3 depth=2 nppn=3 nppcu=1 reservation_mode=EXCLUSIVE nodes=41"
	holds ""
}

@test "nodes stay out of use until ALPS lets go, even if it counts no claims" {
	put nodes 40
	put linger 999
	put terse
	cray
	creel-submit -- true
	creel-submit -- true
	eventually asked RELEASE 3
	in_state 1 releasing
	in_state 2 queued
	put linger 0
	creel-wait 1 2
	equal "$(count RESERVE)" 2
}

@test "pitfall: after a timeout the nodes are drained, not freed, and return by themselves" {
	echo "alps_release_timeout = 10ms" >>"$CREEL_CONF"
	echo "alps_request_timeout = 1m" >>"$CREEL_CONF"
	put linger 999
	cray
	creel-submit -N 2 -- true
	eventually node_is nid00041 drained
	contains "$(node nid00040 reason)" "reservation 1 of job 1: timed out after 0.01s"
	creel-nodes --drain --reason repair nid00041
	kill_agent
	eventually asked RELEASE $(($(count RELEASE) + 2))
	in_state 1 releasing
	put linger 0
	creel-wait 1
	node_is nid00040 idle
	equal "$(node nid00041 reason)" repair
}

@test "a refused release drains too, and an operator can finish or force it" {
	echo "alps_inventory_interval = 1h" >>"$CREEL_CONF"
	put script "RELEASE permanent not today" "RELEASE permanent not today"
	cray
	gated a
	up a
	run -1 creel-alps-release --job 1
	contains "$output" "job 1 is running"
	touch a.go
	eventually node_is nid00040 drained
	contains "$(node nid00040 reason)" "not today"
	creel-submit -- true
	eventually node_is nid00041 drained
	equal "$(creel-alps-release --job 1)" 1
	in_state 1 "done"
	node_is nid00040 idle
	creel-alps-release --job 2 --force
	in_state 2 "done"
	kill_agent
	eventually node_is nid00041 down
}

@test "a crash after any request, before it is recorded, leaks and loses nothing" {
	put script {RESERVE,CONFIRM,RELEASE}" then hang"
	cray
	creel-submit -- sh -c 'echo ran >>runs'
	eventually holds 1
	kill_agent
	eventually grep -qv ' -$' "$APBASIL_DIR/held/1"
	equal "$(count RESERVE)" 1
	kill_agent
	eventually holds ""
	kill_agent
	creel-wait 1
	equal "$(cat runs)" ran
	holds ""
}

@test "a job cancelled while RESERVE is unanswered gives its reservation back" {
	put script "RESERVE then until go"
	cray
	creel-submit -- touch ran
	eventually holds 1
	creel-submit --wait -- true
	creel-cancel 1
	eventually in_state 1 releasing
	put go
	eventually in_state 1 cancelled
	holds ""
	[ ! -e ran ]
}

@test "a passing failure is retried, then requeues; a lasting one fails the job in ALPS's words" {
	put script "RESERVE then crash" "CONFIRM transient busy" "CONFIRM transient busy" \
		"RESERVE permanent no room"
	cray
	creel-submit --wait -- sh -c 'echo ran >>runs'
	equal "$(cat runs) $(count RESERVE)" "ran 3"
	put script "CONFIRM syntax no such user"
	run -125 creel-submit --wait -- touch never
	contains "$(field 2 reason)" "ALPS did not confirm its reservation: no such user"
	holds ""
	[ ! -e never ]
}

@test "pitfall: orphans are swept, and only this spool's" {
	cray
	creel-submit --wait -o ended -- cat "$APBASIL_DIR/held/1"
	gated a
	up a
	read -r _ batch_id _ <ended
	put held/50 "42 $batch_id ann 1"
	put held/51 "43 1.0123456789abcdef.${batch_id##*.} ann 1"
	hold 52
	eventually node_is nid00042 down
	equal "$(creel-alps-release --orphans --dry-run)" 50
	holds "2 50 51 52"
	equal "$(creel-alps-release --orphans)" 50
	holds "2 51 52"
	equal "$(creel-alps-release --orphans)" ""
	eventually node_is nid00042 idle
}

@test "pitfall: a grow is a reservation of its own, given back early but never split" {
	put nodes 40-44
	cray
	gated a -N 2
	up a
	equal "$(creel-resize --job 1 --grow 2 | xargs)" "nid00042 nid00043"
	equal "$(cut -d' ' -f1,4 "$APBASIL_DIR/held/2")" "42-43 $(cut -d' ' -f4 "$APBASIL_DIR/held/1")"
	for words in "--shrink 1" "--shrink 3" "--release nid00042" "--release nid00040,nid00041"; do
		# shellcheck disable=SC2086 # two words
		run -1 creel-resize --job 1 $words
		contains "$output" "would split an ALPS reservation"
	done
	equal "$(creel-resize --job 1 --shrink 2 | xargs)" "nid00042 nid00043"
	holds 1
	node_is nid00042 idle
	put script "RESERVE syntax no"
	run -3 creel-resize --job 1 --grow 1
	contains "$output" "ALPS did not reserve"
	equal "$(field 1 nodes)" nid00040,nid00041
}

@test "an elastic job is asked back only for whole grows" {
	cray
	gated a -N 3
	up a
	gated b -N 1-3 --offers accept
	creel-conf set scheduler.offer_timeout 10ms
	up b
	touch a.go
	eventually field_is 2 nodes nid00043,nid00040,nid00041
	creel-submit --wait -N 2 -- true
	run -1 grep -i "split" <(creel-log)
}

@test "when a login node is lost, another releases what it held" {
	NODE_TIMEOUT=2s LOST_TIMEOUT=2s cray "login[1-2]"
	gated a
	up a
	gated b
	up b
	contains "$(creel-nodes -H -o jobs login1 login2 | xargs)" "1 2"
	equal "$(field 1 nodes) $(field 2 nodes)" "nid00040 nid00041"
	put linger 999
	kill -KILL "$(pid_of creel-noded --node login1)"
	eventually asked RELEASE
	in_state 1 releasing
	put linger 0
	eventually in_state 1 lost
	holds 2
}

@test "a job that ALPS refuses gets its mail" {
	sendmail_to "$PWD/mail"
	put script "CONFIRM syntax no such user"
	cray
	run -125 creel-submit --wait --mail fail -- true
	eventually mails 1
	contains "$(cat mail/*)" "no such user"
}

@test "what cannot work on a Cray says why" {
	cray
	run -1 creel-run true
	contains "$output" aprun
	run -1 creel-submit --spmd mpi -- true
	contains "$output" aprun
	run -125 creel-submit --wait --each-node -- true
	contains "$(field 1 reason)" aprun
	creel-nodes --drain login1
	creel-submit -- true
	contains "$(field 2 reason)" "login node"
	equal "$(count RESERVE)" 0
}

@test "inside a job on a Cray, each way to start a step points to aprun" {
	cray
	run -255 creel-submit --wait -N 2 -o out -- \
		sh -c 'creel-run true; creel-run --dry-run true; pbsdsh true; creel-rsh nid00040 true'
	equal "$(grep -c 'with aprun$' out)" 4
}

shared_cray() {
	cp "$BUILD/t/tools/apbasil" /mnt/bin
	export APBASIL_DIR=/mnt/alps
	mkdir -m 700 "$APBASIL_DIR"
	put nodes 40
	echo 'apbasil = "/mnt/bin/apbasil"' >>/etc/creel.conf
	echo '{nodes: [{names: login1}], alps: {login_nodes: login1}}' >/mnt/site.yaml
	creel-init --shared --config /mnt/site.yaml
	creel-noded --node login1 &>>/mnt/log &
	eventually node_is nid00040 idle
	eventually node_is login1 idle
	put script "RELEASE permanent not today"
	as user1 creel-submit -o out -- id -un
	as creel creel-sched
	eventually node_is nid00040 drained
	equal "$(cat out)" user1
	contains "$(requests RESERVE)" user_name=user1
	denied "only an operator" as user1 creel-alps-release --job 1 --force
	creel-alps-release --job 1
	in_state 1 "done"
}

@test "on a shared spool with one-pass scheduling, only root speaks to ALPS" {
	need_sandbox
	sandboxed shared_cray
}
