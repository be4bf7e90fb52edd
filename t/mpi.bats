#!/usr/bin/env bats
# Unmodified Open MPI and MPICH programs, started by creel and by their own launchers.
# shellcheck disable=SC2016 # the jobs' shells expand the quoted text
load helpers
load launch

export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,vader,tcp # no search for fabrics

world=$(printf '%s/4 sum=6 shared=2 command=0 node=%s\n' 0 n1 1 n1 2 n2 3 n2 | paste -sd,)

# with openmpi | mpich: builds $hello, and starts two nodes of two cores.
with() {
	hello=$BATS_FILE_TMPDIR/hello.$1
	command -v "mpicc.$1" >/dev/null || skip "needs mpicc.$1"
	[ "$1" = mpich ] || command -v creel-pmix >/dev/null || skip "needs libpmix"
	[ -e "$hello" ] || "mpicc.$1" -o "$hello" "$ROOT/t/mpi/hello.c"
	isolated_cluster --nodes 2 --cores 2
}

is_one_world() {
	equal "$(in_line batch -n 4 --spmd mpi -- "$hello")" "$world"
	equal "$(in_line batch -n 4 -- creel-run -n 3 --order cyclic "$hello" : "$hello")" \
		"$(printf '%s/3 sum=3 shared=%s command=%s node=%s\n' 0 2 0 n1 1 1 1 n2 2 2 1 n1 | paste -sd,)"
}

@test "Open MPI runs across nodes, also as several commands" {
	with openmpi
	is_one_world
}

@test "MPICH runs across nodes, also as several commands" {
	with mpich
	is_one_world
}

@test "Open MPI can fetch each rank's address on demand" {
	with openmpi
	export OMPI_MCA_pmix_base_async_modex=1 OMPI_MCA_pmix_base_collect_data=0
	equal "$(in_line batch -n 4 --spmd mpi -- "$hello")" "$world"
}

@test "Open MPI: an abort, or an exit without finalizing, ends all ranks" {
	with openmpi
	run -7 batch -n 3 --spmd mpi -- "$hello" abort
	contains "$output" "rank 2 on n2 aborted"
	run -1 batch -n 3 --spmd mpi -- "$hello" vanish
	contains "$output" "rank 2 on n2 exited without finalizing"
}

@test "MPICH: an abort, or a rank that never joins, ends all ranks" {
	with mpich
	run -7 batch -n 3 --spmd mpi -- "$hello" abort
	for absent in 1 2; do
		run -1 batch -n 3 --spmd mpi -- sh -c '[ $CREEL_RANK = $1 ] || exec "$0"' "$hello" $absent
		contains "$output" "rank $absent on n$absent ended while others wait for it"
	done
}

@test "plain mpirun finds the job's nodes" {
	with openmpi
	equal "$(in_line batch -n 4 -- mpirun.openmpi "$hello")" "$world"
}

@test "plain mpiexec finds the job's nodes" {
	with mpich
	equal "$(in_line batch -n 4 -- mpiexec.hydra "$hello")" "$world"
}

@test "PMI-1 describes unlike nodes, and refuses what it does not know" {
	cluster --nodes 3 --cores 3
	ask='[ $CREEL_RANK != 0 ] || { echo "$0" >&3; head -n 1 <&3; }'
	mapping() { creel-run "$@" sh -c "$ask" 'cmd=get kvsname=k key=PMI_process_mapping'; }
	contains "$(mapping -n 7)" "value=(vector,(0,2,3),(2,1,1))"
	contains "$(mapping -n 7 -N 3 --order cyclic)" "value=(vector,(0,3,1))"
	contains "$(creel-run sh -c "$ask" 'cmd=get kvsname=k key=missing')" "rc=-1"
	run -1 creel-run sh -c "$ask" 'mcmd=spawn'
	contains "$output" "not supported: mcmd=spawn"
}
