#!/usr/bin/env bats
# shellcheck disable=SC2016 # the tasks' shells expand the quoted text
load helpers
load launch

where='echo $PBS_VNODENUM:$CREEL_NODE'

setup() {
	common_setup
	cluster --nodes 2 --cores 2
}

dsh() { batch --select 1:ncpus=2:mpiprocs=2+1:ncpus=1 -- pbsdsh "$@"; }

@test "a task runs for each line of the node file, or as the options say" {
	equal "$(in_line dsh -- sh -c "$where")" 0:n1,1:n1,2:n2
	equal "$(in_line dsh -c 4 sh -c "$where")" 0:n1,0:n1,1:n1,2:n2
	equal "$(in_line dsh -n 2 sh -c "$where")" 2:n2
	equal "$(in_line dsh -u sh -c "$where")" 0:n1,1:n2
	equal "$(in_line dsh -h n2 sh -c 'echo $CREEL_NODE')" n2
	equal "$(dsh -s sh -c "$where" | paste -sd,)" 0:n1,1:n1,2:n2
}

@test "it follows PBS_NODEFILE in a job from qsub" {
	qsub -l nodes=2:ppn=2 -o out -W block=true <<<'cat $PBS_NODEFILE; pbsdsh -- sh -c "echo \$CREEL_NODE" | sort'
	equal "$(paste -sd, out)" n1,n1,n2,n2,n1,n1,n2,n2
	qsub -l nodes=1:ppn=all -o all -W block=true <<<'cat $PBS_NODEFILE; pbsdsh printenv CREEL_NODE'
	equal "$(paste -sd, all)" n1,n1,n1,n1
}

@test "a failed task is reported, but ends no other and is not the command's failure" {
	run -0 dsh sh -c '[ $PBS_VNODENUM != 2 ] || exit 3; echo fine'
	equal "$(in_line echo "$output")" "fine,fine,pbsdsh: rank 2 on n2 exited with status 3"
}

@test "-o does not wait" {
	batch -N 2 -- sh -c 'pbsdsh -o sh -c "until [ -e go ]; do sleep 0.02; done; : >\$CREEL_NODE"
		: >go; until [ -e n1 ] && [ -e n2 ]; do sleep 0.02; done'
}

@test "wrong use is refused" {
	run -1 pbsdsh true
	run -2 pbsdsh
	run -2 pbsdsh -c 2 -n 1 true
	run -1 dsh -h n9 true
	contains "$output" "n9 is not one of the job's nodes"
}
