#!/usr/bin/env bats
# Real PMIx clients: the example in share/examples, and a probe.
# shellcheck disable=SC2154 # run sets stderr
load helpers
load launch

readonly EXTEND=2 RELEASE=3 CANCEL=5

setup_file() {
	local flags source
	command -v creel-pmix >/dev/null || return 0
	read -ra flags < <(pkg-config --cflags --libs pmix)
	for source in "$ROOT/share/examples/pmix-resize.c" "$ROOT/t/mpi/pmix-probe.c"; do
		cc -o "$BATS_FILE_TMPDIR/$(basename "$source" .c)" "$source" "${flags[@]}"
	done
}

setup() {
	common_setup
	command -v creel-pmix >/dev/null || skip "needs libpmix"
	PATH=$BATS_FILE_TMPDIR:$PATH
}

requesting() { [ -n "$(field 1 request)" ]; }
not_requesting() { ! requesting; }

# Job 1 has n1, and only the test's own passes grant it more.
by_hand() {
	cluster --nodes 3 --cores 1 --no-sched
	creel-submit -- sleep 600 >/dev/null 2>&1
	creel-sched
	eventually in_state 1 running
}

@test "clients fence in subsets and fetch each other's data across nodes" {
	cluster --nodes 2 --cores 2
	equal "$(in_line creel-run -n 4 pmix-probe exchange)" "0 got 103,1 got 102,2 got 101,3 got 100"
}

@test "the server starts only for a client, and ranks do not outlive it" {
	cluster --nodes 1 --cores 1
	hold
	# shellcheck disable=SC2016 # the rank's shell expands it
	start_step bash -c 'pgrep -P $PPID -l >before; exec 8<>/dev/tcp/127.0.0.1/${PMIX_SERVER_URI4##*:}
		until server=$(pgrep -P $PPID -x creel-pmix); do sleep 0.02; done; kill -KILL $server; exec sleep 600'
	ends_with 1
	equal "$(cut -d' ' -f2 before)" bash
	contains "$(cat err)" "rank 0 on n1 lost its PMIx server"
}

@test "EXTEND and RELEASE grow and shrink the job" {
	cluster --nodes 3 --cores 2
	hold -c 2
	equal "$(step pmix-resize grow 2 release 1)" $'grow: n2,n3\nrelease: n3'
	equal "$(field 1 nodes)" n1,n2
	equal "$(step -n 1 pmix-probe $RELEASE pmix.alloc.nlist=n2)" "0 n2"
	equal "$(step -n 1 pmix-probe $RELEASE pmix.alloc.ncpus=1)" "0 "
	equal "$(field 1 nodes,cores)" $'n1\t1'
}

@test "a cancel before the grant wins, and the job never gets the nodes" {
	by_hand
	equal "$(step pmix-resize ask 1 cancel)" $'ask: withdrawn\ncancel: done'
	creel-sched
	equal "$(field 1 nodes,request)" $'n1\t'
}

@test "a cancel after the grant is too late, and the nodes stay" {
	by_hand
	kill -STOP "$(daemon_of n2)" # so that the grant is still on its way
	start_step pmix-resize grow 1
	eventually requesting
	creel-sched
	equal "$(step --node n1 pmix-probe $CANCEL)" -46
	kill -CONT "$(daemon_of n2)"
	ends_with 0
	equal "$(cat out)" "grow: n2"
}

@test "when a cancel races a live scheduler, both answers agree with the job" {
	cluster --nodes 2 --cores 1
	hold
	for _ in {1..8}; do
		outcome=$(step -n 1 pmix-resize ask 1 cancel | paste -sd,)/$(field 1 nodes)
		[ "$outcome" = "ask: withdrawn,cancel: done/n1" ] && continue
		equal "$outcome" "ask: n2,cancel: too late/n1,n2"
		creel-resize --job 1 --shrink 1
	done
}

@test "a request ends with creel-cancel, its timeout, or its client; a second is refused" {
	by_hand
	start_step pmix-resize grow 1
	eventually requesting
	run -0 --separate-stderr step pmix-probe $EXTEND pmix.alloc.nnodes=1
	equal "$output" -28
	creel-cancel --request 1
	ends_with 0
	equal "$(cat out)" "grow: withdrawn"

	equal "$(step pmix-probe $EXTEND pmix.alloc.nnodes=1 pmix.timeout=1)" -24
	not_requesting

	start_step pmix-resize grow 1
	eventually requesting
	kill -TERM "$runner"
	eventually not_requesting
}

@test "what cannot be done gets a status, and a reason on standard error" {
	by_hand
	while IFS='|' read -r request code reason; do
		# shellcheck disable=SC2086 # the request is several words
		run -0 --separate-stderr step pmix-probe $request </dev/null
		equal "$output" "$code"
		contains "$stderr" "$reason"
	done <<-E
		$EXTEND pmix.alloc.nnodes=9|-29|can never grow by 9
		$EXTEND pmix.alloc.nnodes=many|-27|pmix.alloc.nnodes has a bad type
		$EXTEND pmix.alloc.time=60|-47|pmix.alloc.time is not supported
		$RELEASE pmix.alloc.nlist=n1|-27|first
		1 pmix.alloc.nnodes=1|-47|directive 1 is not supported
		$CANCEL|-46|
	E
}

@test "offers come as events, to be accepted or declined" {
	cluster --nodes 2 --cores 1
	hold
	creel-submit --nodes 1-2 --offers ask -o elastic --spmd mpi -- \
		sh -c 'pmix-resize accept decline; exec sleep 600'
	eventually in_state 2 running
	creel-cancel 1
	eventually lines_in elastic 2
	creel-submit -- true
	eventually lines_in elastic 4
	equal "$(paste -sd, elastic)" "offer: grow n1,accept: n1,offer: shrink n1,decline: done"
	equal "$(field 2 nodes)" n2,n1
}
