load helpers

# CREEL_SEED tries other records than the usual ones.
property() { "$BUILD/t/unit/apply" "$1" "${CREEL_SEED:-1}"; }

@test "resources are conserved, whatever records come" {
	property conserve
}

@test "the index equals a scan" {
	"$BUILD/t/unit/index" jobs "${CREEL_SEED:-1}"
}

@test "a report from subtotals equals one from every run" {
	TZ=TEST-5:45 "$BUILD/t/unit/index" totals "${CREEL_SEED:-1}"
}

@test "the order of the accepted records alone decides the state" {
	property order
}

@test "a snapshot and its tail equal a full replay" {
	property snapshot
}

@test "a checkpoint holds every member of the state" {
	run property members
	((status != 77)) || skip "this compiler cannot tell padding from members"
	equal "$output" ""
	equal "$status" 0
}
