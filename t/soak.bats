#!/usr/bin/env bats
# A short run of "make soak", and proof that its verdict can be a bad one.

load helpers

verdict() { awk -v jobs="$1" -v cores=1 -f "$ROOT/t/soak.awk" ledger outcomes witnessed; }

@test "under random kills no job is lost or run twice, and no core is booked twice" {
	TMPDIR=$BATS_TEST_TMPDIR BUILD=$BUILD bash "$ROOT/t/soak.sh" 400 40 1 3>&-
}

@test "the verdict finds a lost job, a second run, a wrong status and a core booked twice" {
	printf 'submitted %s\n' 'a 1 0' 'b 2 0' 'c 3 7' >ledger
	printf '%s\tdone\t0\n' 1 2 3 >outcomes
	printf '%s n1 1\n' 'begin a' 'begin c' 'end a' 'end c' 'begin a' 'end a' >witnessed
	run -1 verdict 3
	contains "$output" 'a ran twice'
	contains "$output" 'b (id 2) is done 0, and never ran'
	contains "$output" 'c (id 3) is done 0, though it exited with 7'
	contains "$output" 'c made 2 busy cores on n1'
}
