load helpers

setup() {
	common_setup
	echo 'nodes: [{names: n1, cores: 2, mem: 1gb}]' >cluster.yaml
	creel-init --config cluster.yaml >/dev/null
}

queue() { creel-submit "$@" -- true 2>/dev/null; }
append_with() { grep -rl "$1" "$CREEL_SPOOL/journal"; }
listing() { creel-stat --all -H -o id,name,state | tr '\t\n' ' ,'; }

# Enough appends for a snapshot and a pack.
many() { for _ in $(seq 170); do queue --hold >/dev/null; done; }

@test "a running cluster is found sound in every area" {
	cluster
	[ "$(stat -f -c %T "$CREEL_SPOOL")" != tmpfs ] || skip 'a spool in memory is rightly warned of'
	run -0 creel-check -H -o result
	equal "$(sort -u <<<"$output")" ok
	equal "${#lines[@]}" 7
}

@test "a broken edit, a doubtful setting and a Cray without an inventory are named" {
	creel-conf set node_group_key rack
	echo 'queus: []' >>"$CREEL_SPOOL/cluster.yaml"
	run -0 creel-check -H
	contains "$output" "cluster.yaml:2:1: unknown key 'queus'"
	contains "$output" "no node has the label rack"
	echo "prologue = \"$PWD/absent\"" >>"$CREEL_CONF"
	contains "$(creel-check)" "names $PWD/absent, which is not there"
	creel-conf set login_nodes n1
	contains "$(creel-check)" "ALPS has not listed any node"
	run -1 creel-submit -- true
	contains "$output" "no nodes from ALPS; see creel-check"
}

@test "missing daemons are a warning that says what to run" {
	run -0 creel-check -H
	contains "$output" $'warning\tno daemon takes work on: n1\trun creel-local start'
	contains "$output" "no scheduler has run"
	creel-nodes --drain n1
	contains "$(creel-check -H)" $'warning\tno job starts on what is drained: n1\tsee why'
}

@test "an open personal spool and a missing folder are faults, and are repaired" {
	chmod 755 "$CREEL_SPOOL"
	rmdir "$CREEL_SPOOL/bodies/7f"
	run -1 creel-check
	contains "$output" "has mode 755, not 700"
	contains "$output" "bodies/7f: No such file"
	equal "$(stat -c %a "$CREEL_SPOOL")" 755
	creel-check --repair
	equal "$(stat -c %a "$CREEL_SPOOL" "$CREEL_SPOOL/bodies/7f")" $'700\n700'
}

@test "a waiting job whose body is gone or empty is named, up to ten of them" {
	queue
	rm "$CREEL_SPOOL"/bodies/*/*
	run -1 creel-check
	contains "$output" "job 1 has lost its script"
	for _ in {1..12}; do queue; done
	truncate -s 0 "$CREEL_SPOOL"/bodies/*/*
	run -1 creel-check
	contains "$output" "job 10 has lost its script"
	contains "$output" "3 more jobs have lost theirs"
}

@test "a damaged append stops readers and writers, and repair keeps the other jobs and their ids" {
	queue --name first && queue --name second && queue --name third
	sed -i s/name=second/name=secone/ "$(append_with name=second)"
	run -1 creel-submit -- true
	contains "$output" "is damaged; run creel-check"
	run -1 creel-stat
	run -1 creel-check
	run creel-check --repair
	contains "$output" "records lost: 1; waiting jobs put on hold: 2"
	equal "$(listing)" "1 first held,2 lost-record held,3 third held,"
	equal "$(queue)" 4
	grep -rq name=secone "$CREEL_SPOOL"/damaged.*
}

@test "a missing, empty or shortened append is damage, not the journal's end" {
	queue && queue && creel-alter --hold 1 2 && queue
	file=$(append_with ' hold job=1')
	cp "$file" whole
	head -n 1 whole >"$file"
	run -1 creel-submit -- true
	: >"$file"
	run -1 creel-submit -- true
	rm "$file"
	run -1 creel-submit -- true
	contains "$output" "is missing; run creel-check"
	cp whole "$file"
	equal "$(queue)" 4
}

@test "a job whose start was lost is held, and does not run twice" {
	cluster
	creel-submit --wait -- sh -c 'echo ran >>count'
	creel-local stop
	rm -rf "$CREEL_SPOOL/cache"
	sed -i 's/ start / stxrt /' "$(append_with ' start job=1')"
	creel-check --repair
	cluster
	creel-submit --wait -- true
	in_state 1 held
	equal "$(cat count)" ran
}

@test "damage that a snapshot is past costs nothing, even under running daemons" {
	cluster
	id=$(gated job)
	many
	before=$(listing)
	eventually test -e "$CREEL_SPOOL/journal/0.pack" -a ! -e "$CREEL_SPOOL/journal/0"
	sed -i '9s/ 1\// 2\//' "$CREEL_SPOOL/journal/0.pack"
	run -1 creel-check
	contains "$output" "0.pack is damaged"
	run -0 creel-check --repair
	contains "$output" "no job was affected"
	equal "$(listing)" "$before"
	touch job.go
	creel-wait "$id"
	creel-submit --wait -- true
	creel-check
}

@test "caches can be deleted, cut short or overwritten, and nothing is lost" {
	many
	before=$(listing)
	truncate -s 100 "$CREEL_SPOOL"/cache/*.*
	equal "$(listing)" "$before"
	for file in "$CREEL_SPOOL"/cache/*; do echo nonsense >"$file"; done
	equal "$(listing)" "$before"
	rm -r "$CREEL_SPOOL/cache"
	equal "$(listing)" "$before"
	sed -i 's/select=1/select=9/' "$CREEL_SPOOL"/cache/*.*
	run -1 creel-check
	contains "$output" "snapshot in cache differs"
	creel-check --repair
	creel-check
}

@test "a spool of a newer format is refused" {
	sed -i 's/spool 1/spool 2/' "$CREEL_SPOOL/format"
	run -1 creel-stat
	contains "$output" "it has format 2, and this creel reads up to 1; upgrade creel"
}
