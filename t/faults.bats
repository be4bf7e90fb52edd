#!/usr/bin/env bats
# A fault at each call on the spool's files. A sample by default: see faults.bash.

load helpers
load faults

SCENES=${FAULT_SCENES:-submit pass snapshot pack forget run}
read -ra SCENES <<<"$SCENES"

setup_file() { scenes_make; }

setup() {
	common_setup
	enter "$BATS_TEST_TMPDIR"
}

@test "a kill at any call loses nothing, and runs nothing twice" {
	sweep kill carry_on "${SCENES[@]}"
}

@test "nor does a power cut" { sweep kill lose_power "${SCENES[@]}"; }

@test "nor a full disk" { sweep ENOSPC carry_on "${SCENES[@]}"; }

@test "nor a disk that fails for a moment, and then loses power" {
	FAULT_READS=1 FAULT_FOR=2 sweep EIO lose_power "${SCENES[@]}"
}

@test "nor a stale file handle, and then a power cut" {
	FAULT_READS=1 sweep ESTALE lose_power "${SCENES[@]}"
}

@test "a change of names that works but reports failure does no harm" {
	sweep lie succeed "${SCENES[@]}"
}

@test "a process that is stopped at any call blocks nobody, and does no harm when it goes on" {
	sweep stop overtake "${SCENES[@]}"
}

@test "nor does a submit that sleeps while its bucket is filled and packed" {
	MEANWHILE=60 sweep stop overtake submit
}

# without PATTERN NAMES SCENE: cuts the power after the scene, whose matching syncs did nothing.
without() {
	export FAULT=kill FAULT_AT=0
	stage "$3"
	FAULT_SKIP="* fsync $CREEL_SPOOL/$1" NAMES=$2 run untraced lose_power "$3"
}

@test "the power cut does find a sync that is taken away" {
	without nothing none submit
	equal "$status" 0
	without 'bodies/??/*' none submit
	contains "$output" 'job 3 has lost its script'
	without 'bodies/??' none submit
	contains "$output" 'has lost its script'
	without 'journal/2/drafts/*' all snapshot
	contains "$output" 'damaged'
	without 'journal/1' none submit
	contains "$output" 'doomed should be cancelled'
	without 'journal/.*' all pack
	contains "$output" '0.pack is damaged'
}

@test "a sync that meets a stale handle is not taken for done" {
	FAULT_STEPS=all FAULT_ONLY="* fsync */journal/0" NAMES=none sweep ESTALE lose_power queue
}

@test "a bucket is removed only once its pack is in place, and the oldest first" {
	export FAULT_STEPS=all FAULT_READS=1
	FAULT_ONLY="* faccessat */journal/*" sweep EIO carry_on pack
	FAULT_ONLY="* @(renameat|faccessat) */journal/@(.*|*.pack)" FAULT_FOR=2 sweep EIO carry_on pack
}

@test "an end that creel-wait has reported survives a power cut" {
	FAULT_STEPS=all FAULT_ONLY="creel-noded fsync */journal/0" NAMES=none sweep kill lose_power run
}

# Stops the next daemon at its first write to the journal, and cuts the power there.
succeed_and_lose_power() {
	sync_all
	FAULT_DISK=$PWD/disk play "$1" && eventually test -s status || return
	rm status && : >calls
	FAULT=stop FAULT_AT=1 FAULT_ONLY='creel-noded create */journal/*' FAULT_DISK=$PWD/disk play "$1"
	eventually stopped_or_over || return
	if compgen -G "$WORLD/state/*/*/runs.n1/*.*" >/dev/null; then eventually test -s ran; fi
	power_cut none && verify lost
}

@test "no job starts on a claim that a killed daemon left unsynced" {
	FAULT_STEPS=all FAULT_ONLY="creel-noded fsync */journal/0" sweep kill succeed_and_lose_power run
}

@test "clocks an hour apart shorten no job, offer or patience" {
	echo 'nodes: {names: "n[1-2]", cores: 1}' >cluster.yaml
	creel-init --config cluster.yaml >/dev/null
	for skew in 3600 -3600; do
		creel-nodes --drain n2
		FAULT_SKEW=$skew background creel-sched --watch
		FAULT_SKEW=$((-skew)) background creel-noded --node n1
		background creel-noded --node n2
		id=$(FAULT_SKEW=$((-skew)) gated "job$skew" -t 30m -N 1-2 --offers ask)
		eventually test -e "job$skew.up"
		creel-conf set scheduler.offer_timeout 10m
		creel-nodes --resume n2
		read -r offer _ < <(creel-offer --job "$id" wait --timeout 20s)
		equal "$(creel-offer --job "$id" accept "$offer")" n2
		contains "$(creel-check)" 'its clock differs'
		touch "job$skew.go"
		creel-wait --timeout 20s "$id"
		FAULT_SKEW=$skew run -143 creel-submit --wait -t 100ms -- sleep 60
		creel-local stop
	done
}

boots() { grep -rho ' hello .*value=[^ ]*' "$CREEL_SPOOL/journal" | sed 's/.*value=//' | uniq; }

# The scene has one boot already, on a state directory that is gone.
overtake_and_restart() {
	overtake "$1" && daemons && eventually node_up || return
	equal "$(boots | sort -u | wc -l)" 2
}

@test "a daemon that is stopped as it first starts does not pass for a reboot when it goes on" {
	FAULT_STEPS=all FAULT_ONLY="creel-noded renameat */incarnation" sweep stop overtake_and_restart run
}

@test "a daemon that is stopped with a logbook locked does not hold up its job" {
	FAULT_STEPS=all FAULT_ONLY="creel-noded @(write */runs.n1/[0-9]*|mkdir */creel-1.*)" \
		sweep stop overtake run
}
