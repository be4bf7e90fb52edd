load helpers
load pbs

@test "every client's form of id deletes, in silence" {
	creel-init
	for _ in 1 2 3 4; do pbs_job; done
	pbs_job -J 1-4
	run -0 qdel 1
	equal "$output" ''
	run -0 qdel -W force 2.creel 3.old.example.org@old '5[1-2].creel' 5.3
	equal "$(creel-stat -H -o id --tasks | xargs)" '4 5.4'
	qdel all
	equal "$(qstat)" ''
}

@test "it goes through all operands, and the last failure sets the code" {
	creel-init
	for _ in 1 2 3; do pbs_job; done
	run -153 qdel 9 1
	equal "$output" 'qdel: Unknown Job Id 9.creel'
	run -35 qdel 1
	equal "$output" 'qdel: Job has finished 1.creel'
	run -153 qdel 1 9
	run -35 qdel 9 1
	run -0 qdel -x 1
	run -1 qdel nonsense 2
	run -2 qdel
	equal "$(states)" '3.creel Q'
}
