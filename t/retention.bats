load helpers

setup() {
	common_setup
	echo 'nodes: [{names: n1, cores: 2, mem: 1gb}]' >cluster.yaml
	creel-init --config cluster.yaml >/dev/null
}

queue() { creel-submit "$@" -- true 2>/dev/null; }
ids() { creel-stat --all -H -o id | paste -sd ' '; }
only() { [ "$(ids)" = "$1" ]; }
only_after_a_pass() { creel-sched && only "$1"; }

@test "old jobs are forgotten with their bodies and keys, but not those that others wait for" {
	queue --key once && queue && queue --hold --after 2
	creel-cancel 1 2
	creel-conf set history.keep 1s
	eventually only_after_a_pass "2 3"
	equal "$(find "$CREEL_SPOOL/bodies" -type f | wc -l)" 2
	run -1 creel-stat 1
	equal "$(queue --key once)" 4
	creel-check
}

@test "the journal stays bounded, and still replays without any cache" {
	creel-conf set history.max_jobs 8
	queue --hold --name old
	for _ in $(seq 16); do
		for _ in $(seq 20); do id=$(queue); done
		creel-cancel --state queued
		creel-sched
	done
	[ ! -e "$CREEL_SPOOL/journal/0.pack" ]
	[ ! -e "$CREEL_SPOOL/journal/0" ]
	equal "$(find "$CREEL_SPOOL/journal" -name 'checkpoint.*' | wc -l)" 5
	before=$(ids)
	(($(wc -w <<<"$before") <= 9))
	rm -r "$CREEL_SPOOL/cache"
	equal "$(ids)" "$before"
	equal "$(field 1 name)" old
	equal "$(queue)" $((id + 1))
	creel-log | grep -q submit
	creel-check
}

@test "a job runs on while those around it are forgotten" {
	creel-conf set history.max_jobs 0
	cluster
	queue
	id=$(gated job)
	eventually test -e job.up
	eventually only "$id"
	creel-conf set history.max_jobs 100
	touch job.go
	creel-wait "$id"
}

@test "a large array counts as many jobs, waiting and in history" {
	creel-conf set limits.max_waiting 10
	creel-conf set history.max_jobs 10
	run -1 creel-submit --array 1-1280 -- true
	contains "$output" limits.max_waiting
	for _ in 1 2 3; do
		creel-cancel "$(queue --array 1-1279)"
	done
	only_after_a_pass 3
}
