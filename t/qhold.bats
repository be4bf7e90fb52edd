load helpers
load pbs

@test "qhold keeps a job from starting until qrls, and lets a running one be" {
	cluster --nodes 1 --cores 2 --no-sched
	pbs_job
	pbs_job
	qhold -h u 2.creel
	creel-sched
	eventually test -e 1.up
	qhold 1
	equal "$(states)" '1.creel R 2.creel H'
	qrls 2
	equal "$(states 2)" '2.creel Q'
}

@test "a subjob, an unknown job and a finished one cannot be held" {
	creel-init
	pbs_job -J 1-2
	run -168 qhold '1[1]'
	equal "$(states)" '1[].creel Q'
	run -153 qrls 9
	qdel '1[]'
	run -35 qhold '1[]'
	run -2 qhold -h z 1
}
