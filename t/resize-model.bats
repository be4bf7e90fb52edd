load helpers
load model/check

@test "model: each request and offer has one outcome, and no node is shared or leaked" {
	holds resize
}

@test "model: a withdrawn request gets its nodes if a grant need not find it pending" {
	breaks resize -DGRANT_SETTLED
}

@test "model: a granted request is called withdrawn if a withdrawal need not find it pending" {
	breaks resize -DWITHDRAW_GRANTED
}

@test "model: a node is booked twice if a slow pass is trusted" {
	breaks resize -DTRUST_PASS
}

@test "model: an accept takes a node that is not free if its offer stays open" {
	breaks resize -DKEEP_OFFERS
}

@test "model: a request or offer never ends if it outlives its job" {
	breaks resize -DOUTLIVE_JOB
}

@test "model: a node is handed on while in use if an old report can call it clean" {
	breaks resize -DCLEAN_UNCITED
}
