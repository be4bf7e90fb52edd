load helpers

scenes() {
	local scene
	for scene in "${@:2}"; do "$BUILD/t/unit/$1" "$scene"; done
}

@test "backfill does not delay the reserved job, whether it waits for cores, memory, GPUs or a set" {
	scenes policy backfill memory gpus sets
}

@test "only jobs that end in time start before a drain" { scenes policy drain; }

@test "a wide job gets past a stream of small ones, with or without time limits" {
	scenes policy stream stream-without-limits
}

@test "no job starves behind an endless job, a stuck one, a limit or a priority" {
	scenes policy endless-neighbour stuck-job stream-at-limit priority
}

@test "one user's many jobs do not shut out another's one" { scenes policy flood; }
@test "a turn beside a flood goes to the first job that can use it" { scenes policy turn-passed-on; }
@test "each of a user's jobs can get a turn in the same pass" { scenes policy turn-for-each; }
@test "recent use counts against a user, and fades" { scenes policy fair-share; }
@test "jobs that are known to end early go first" { scenes policy learning; }
@test "each limit on what runs at once holds, and is named" { scenes policy limits; }
@test "a request to grow waits for the reserved job and for limits" { scenes elastic growth; }
@test "a MIN-MAX job starts on what no waiting job needs" { scenes elastic moldable; }

@test "offers shrink and grow jobs, expire, back off and are taken back" {
	scenes elastic must-accept may-decline retraction
}

@test "a job that takes offers leaves a drained node, if it can do without" { scenes elastic drained; }

@test "in random mixtures every decision is accepted, and every job ends" { scenes mixtures sound; }
@test "a scheduler that has been watching decides as a new one would" { scenes mixtures remembered; }
@test "how jobs fall into bundles decides nothing" { scenes mixtures bundled; }
@test "a reserved job starts no later than it was told" { scenes mixtures promises; }

two_queues() {
	cat >cluster.yaml <<-EOF
		nodes: [{names: "n[1-3]", cores: 2}]
		queues:
		  - {name: batch, nodes: "n[1-2]", max_time: 2h, max_cores_per_user: 3}
		  - {name: debug, nodes: n3, max_running: 1, max_job_cores: 1}
	EOF
	cluster --config cluster.yaml
}

refused() {
	contains "$(creel-submit "${@:2}" -- true 2>&1)" "$1"
}

@test "a job that a limit would never let run is refused" {
	two_queues
	refused "queues.batch.max_time is 2h; -q debug allows it" -t 3h
	refused "needs 4 cores, but queues.batch.max_cores_per_user is 3" -N 2 -c 2
	refused "needs 4 cores" -N 2 --exclusive
	refused "queues.debug.max_job_cores is 1" -q debug -c 2
	equal "$(creel-stat -H --all)" ""
}

@test "a job waits if its queue is gone, until it is moved" {
	two_queues
	creel-submit -q debug --hold -- true
	sed -i s/debug/dbeug/ cluster.yaml
	contains "$(creel-conf check cluster.yaml 2>&1)" "no queue debug, but it has 1 unfinished job"
	contains "$(creel-conf load cluster.yaml 2>&1)" "no queue debug, but it has 1 unfinished job"
	creel-alter --release 1
	creel-submit --wait -- true
	equal "$(field 1 state)" queued
	contains "$(field 1 reason)" "queue debug no longer exists"
	creel-alter -q dbeug 1
	creel-wait 1
	equal "$(field 1 nodes)" n3
}

@test "a queue keeps to its nodes and limits, and priority orders it" {
	two_queues
	gated first -q debug
	eventually in_state 1 running
	creel-submit -q debug --priority -1 -- sh -c 'echo low >>order'
	creel-submit -q debug -- sh -c 'echo usual >>order'
	equal "$(field 1 nodes)" n3
	equal "$(field 2 reason)" "at a limit: queues.debug.max_running is 1"
	touch first.go
	creel-wait --all
	equal "$(xargs <order)" "usual low"
}

@test "a waiting job shows its cause and expected start, and a short one passes it" {
	cluster --nodes 1 --cores 2
	gated first -t 1h
	eventually in_state 1 running
	creel-submit -t 1h -c 2 -- true
	creel-submit -t 2h -- true
	creel-submit -t 1m --wait -- true
	contains "$(field 2 reason)" "room is reserved for it"
	contains "$(field 3 reason)" "would delay job 2"
	equal $(($(date -d "$(field 2 expected)" +%s) - $(date -d "$(field 1 started)" +%s) + 5 >= 3600)) 1
	touch first.go
	creel-wait --all
}
