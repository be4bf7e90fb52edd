load clients

runs_and_cancels() {
	conda_python parsl_flow.py "$1" >said
	equal "$(cat said)" "285 1.creel RUNNING
cancelled [True]"
	[[ $(outcomes) == parsl.*" cancelled" ]]
	equal "$(field 1 limit)" 10m
}

@test "Parsl's PBSProProvider runs a workflow and cancels a block" {
	runs_and_cancels PBSProProvider
}

@test "and so does its TorqueProvider" {
	runs_and_cancels TorqueProvider
}
