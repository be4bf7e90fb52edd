load helpers
load hosts

setup() { hosts_setup; }

has_node() { creel-nodes "$1" &>/dev/null; }

@test "a job starts at a pass, and not at a dry run" {
	cluster --nodes 1 --no-sched
	creel-submit -- true
	run -0 creel-sched --dry-run
	contains "$output" "start job=1"
	in_state 1 queued
	run -0 creel-sched
	equal "$output" ""
	creel-wait 1
}

events() { creel-log -H -o event "$1" | xargs; }

@test "starts for another host carry their claims while it runs short jobs, and not after a pause" {
	burst() {
		creel-submit --wait -o /dev/null --array 1-40 -- true
		creel-log -H -o event,detail | grep -q '^start.*claimed=1'
	}
	echo 'nodes: {names: n1, cores: 1}' >cluster.yaml
	creel-init --config cluster.yaml
	daemon a creel-sched --watch
	daemon b creel-noded --node n1
	eventually burst
	creel-submit --wait -- sleep 0.1
	equal "$(events "$(creel-submit --wait -- true)")" 'submit start claim end'
	creel-log --json | jq -e 'map(select(.event == "start")) as $starts | map(select(.event == "claim")) as $claims |
		($starts | map(select(.detail | test("claimed=1") | not)) | length) == ($claims | length)'
}

@test "starts for this host carry their claims, unless its daemon is stopped or dead" {
	cluster --nodes 1 --cores 2
	creel-submit --wait -- sleep 0.1
	equal "$(events 1)" 'submit start end'
	noded=$(creel-local status -H -o pid | tail -1)
	unclaimed() {
		id=$(creel-submit -- true)
		eventually in_state "$id" running
		run -1 grep claim <(creel-log "$id")
	}
	freeze "$noded"
	unclaimed
	kill -KILL "$noded" && eventually gone "$noded"
	unclaimed
}

@test "a watching scheduler packs the journal once a burst is over" {
	cluster --nodes 1 --cores 1
	creel-submit --wait -o /dev/null --array 1-150 -- true
	eventually test -e "$CREEL_SPOOL/journal/1.pack" -a ! -e "$CREEL_SPOOL/journal/1"
}

@test "one pass ends a whole chain of dependents that can never run" {
	cluster --nodes 1 --no-sched
	creel-submit --hold -- true
	for id in 1 2 3; do creel-submit --after-ok $id -- true; done
	creel-cancel 1
	creel-sched
	equal "$(creel-stat -H -o id)" ""
}

@test "a pass loads an edit, and keeps the last good one over a broken one" {
	cluster --nodes 1 --no-sched
	echo 'nodes: n[1-2]' >"$CREEL_SPOOL/cluster.yaml"
	creel-sched
	has_node n2
	printf 'nodes:\n  - nmes: n1\n' >"$CREEL_SPOOL/cluster.yaml"
	creel-submit -- true
	run -0 creel-sched
	contains "$output" "cluster.yaml:2:5: unknown key 'nmes'"
	has_node n2
	creel-wait 1
}

@test "a watching scheduler loads an older file that is moved into place" {
	echo 'nodes: n[1-2]' >older.yaml
	touch -d 2001-01-01 older.yaml
	cluster --nodes 1
	mv older.yaml "$CREEL_SPOOL/cluster.yaml"
	eventually has_node n2
}

@test "a pass forgets finished jobs past the site's bound" {
	cluster --nodes 1 --no-sched
	creel-conf set history.max_jobs 2
	for _ in {1..6}; do creel-submit --hold -- true; done
	creel-cancel 1
	creel-cancel --all
	creel-sched
	run -1 creel-stat 1
}

@test "a second scheduler leaves in silence, on this host or another" {
	creel-init --config <(site_yaml n1 12s 1h)
	daemon a creel-sched --watch
	first=$!
	eventually scheduling $first
	run -0 creel-sched --watch
	equal "$output" ""
	run -0 on b creel-sched --verbose
	contains "$output" "process $first on $(uname -n) is scheduling already"
}

@test "a stopped scheduler is replaced on its own host, and leaves when it wakes" {
	cluster --nodes 1 --no-sched
	daemon a creel-sched --watch
	first=$!
	eventually scheduling $first
	freeze $first
	daemon a creel-sched --watch
	second=$!
	creel-submit --wait -- true
	kill -CONT $first
	eventually gone $first
	scheduling $second
}

@test "another host takes over from a scheduler that hangs with its lock" {
	creel-init --config <(site_yaml n1 1s 1h)
	daemon n1 creel-noded --node n1
	daemon a creel-sched --watch
	first=$!
	eventually scheduling $first
	freeze $first
	daemon b creel-sched --watch
	second=$!
	creel-submit --wait -- true
	kill -CONT $first
	eventually gone $first
	scheduling $second
	equal "$(find "$CREEL_SPOOL/locks/sched" -type f | wc -l)" 1
}

@test "a scheduler leaves on TERM, and when its spool is deleted" {
	creel-init --config <(site_yaml n1 1s 1h)
	creel-sched --watch 3>&- &
	eventually scheduling $!
	kill $!
	wait $!
	daemon a creel-sched --watch
	eventually scheduling $!
	rm -r "$CREEL_SPOOL"
	eventually gone $!
}
