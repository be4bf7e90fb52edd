# A state that is large enough for its snapshot to have all three layers.
load helpers

setup_file() {
	BATS_TEST_TMPDIR=$BATS_FILE_TMPDIR common_setup
	cat >cluster.yaml <<-E
		nodes: {names: "n[1-8]", cores: 32, mem: 128gb, gpus: 4, labels: {switch: s}}
		queues: [{name: batch}, {name: short}, {name: gpu}]
	E
	creel-init --config cluster.yaml >/dev/null
	"$BUILD/t/bench/populate" 20000 2000
}

setup() {
	common_setup
	cp -a "$BATS_FILE_TMPDIR/spool" "$CREEL_SPOOL"
}

# The made-up jobs have no bodies, which is another finding.
snapshot_is_true() { equal "$(creel-check -H -o area,result | grep ^journal)" $'journal\tok'; }
layers() { find "$CREEL_SPOOL/cache" -name '*.*' | sort; }
waiting() { creel-stat -H -o id --state queued,held; }

@test "changes all over the queue leave the base alone, and so does a spool on a network" {
	base=$(layers)
	waiting | creel-alter --hold -
	equal "$(layers | wc -l)" 2
	touch "$CREEL_SPOOL/mounted"
	for id in $(waiting | sed -n '1~50p'); do creel-cancel "$id"; done
	contains "$(layers)" "$base"
	equal "$(creel-stat -H -o id --state queued)" ""
	snapshot_is_true
}

@test "a head that a power cut tore is passed over" {
	for _ in {1..70}; do creel-submit --hold -- true; done >/dev/null
	before=$(waiting)
	head=$(find "$CREEL_SPOOL/cache" -type f ! -name '*.*')
	# The three headers stay sound, and every page behind them is lost.
	size=$(stat -c %s "$head")
	truncate -s 12K "$head" && truncate -s "$size" "$head"
	equal "$(waiting)" "$before"
	base=$(layers)
	for _ in {1..40}; do creel-submit --hold -- true; done >/dev/null
	contains "$(layers)" "$base"
	snapshot_is_true
}

@test "submits that meet a forget each get their own id" {
	last=$(creel-submit --hold -- true)
	creel-conf set history.keep 15d
	creel-sched &
	for _ in {1..40}; do creel-submit --hold -- true; done >ids
	wait $!
	equal "$(<ids)" "$(seq $((last + 1)) $((last + 40)))"
	run -1 creel-stat 1
	snapshot_is_true
}

@test "the kept counts and totals give what a look at every job does" {
	creel-alter --requeue 7 300
	key=$(creel-log -H -o detail | grep -m1 -o 'once=[^ ]*')
	run -1 creel-submit --key "${key#once=}" -- true
	contains "$output" "whose command differs"
	equal "$(creel-acct -H --by day,queue -o jobs,failed | awk '{ j += $1; f += $2 } END { print j, f }')" \
		"$(creel-acct --swf | awk '!/^;/ { j++; f += $11 != 1 } END { print j + running, f }' \
			running="$(creel-stat -H -o id --tasks --state running | wc -l)")"
	qstat | awk 'NR > 2 { print $1, $5, $6 }' >rows
	equal "$(qselect -s H)" "$(awk '$2 == "H" { print $1 }' rows)"
	equal "$(qstat -Q gpu | awk 'NR > 2 { print $3, $6, $8 }')" \
		"$(awk '$3 == "gpu" { all++; n[$2]++ } END { print all, n["Q"], n["H"] }' rows)"
}

@test "a full tmpfs does not kill a reader whose state grows" {
	unshare --mount true 2>/dev/null || skip "needs namespaces"
	mkdir small
	CREEL_SPOOL=$PWD/small/spool unshare --mount bash -ec '
		mount -t tmpfs -o size=16m tmpfs small
		for _ in {1..20}; do creel-submit --hold -- true; done
		creel-submit --hold --array 1-50000 -- true
		cat /dev/zero >small/fill || creel-stat -H -o state 21.40000 >seen'
	equal "$(<seen)" held
}
