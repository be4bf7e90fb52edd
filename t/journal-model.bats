load helpers
load model/check

@test "model: no append is lost or doubled, and all readers see one order" {
	holds journal
}

@test "model: a sleeping writer reuses a packed number if its draft outlives the bucket" {
	breaks journal -DLINK_FROM_ANYWHERE
}

@test "model: a sleeping writer makes a packed bucket again with a plain mkdir" {
	breaks journal -DPLAIN_MKDIR
}

@test "model: an append is doubled if a failed link is believed" {
	breaks journal -DTRUST_FAILURE
}
