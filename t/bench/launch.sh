#!/bin/bash
# Starting ranks inside a job, beside mpirun and srun.

# MPI libraries try every interface and look up node names, so they get loopback and no more.
isolate=(unshare --net)
((EUID == 0)) || isolate+=(--map-current-user --keep-caps)
if [ "${1-}" = isolated ]; then
	ip link set lo up
elif "${isolate[@]}" true 2>/dev/null; then
	exec "${isolate[@]}" bash "$0" isolated
fi
isolated=${1-}

# shellcheck source=common.bash
. "${0%/*}/common.bash"
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1

# timed RUNS COMMAND [, COMMAND]: sets ms to their medians, in a job that has the whole cluster.
timed() {
	rm -f out
	creel-submit -N "$nodes" -c "$cores" -n $((nodes * cores)) --wait -o out -- timer "$@" >/dev/null ||
		{ cat out >&2 && return 1; }
	read -ra ms < <(xargs <out)
}

against_srun() {
	timed 41 creel-run -n 4 -- true
	echo "  true: creel-run ${ms[0]} ms"
	if [ -z "${SLURM_SANDBOX-}" ]; then
		echo "  true: srun not measured, since SLURM_SANDBOX is not set"
		return
	fi
	in_slurm "--nodes $nodes --cores $cores" \
		sbatch -Q --wait -N "$nodes" -n 4 -o srun.out --wrap "timer 21 srun -n 4 true"
	echo "  true: tuned srun $(cat srun.out) ms"
}

# against openmpi | mpich LAUNCHER
against() {
	if ! command -v "mpicc.$1" >/dev/null || [ -z "$isolated" ]; then
		echo "  MPI hello, $1: not measured, since it needs mpicc.$1 and a network namespace"
		return
	fi
	[ -e "hello.$1" ] || "mpicc.$1" -O2 -o "hello.$1" "$ROOT/t/mpi/hello.c"
	timed 7 creel-run "./hello.$1" , "$2" "./hello.$1"
	echo "  MPI hello, $1: creel-run ${ms[0]} ms, $2 ${ms[1]} ms"
}

throughput() {
	local write
	write="creel-run sh -c 'yes $(printf %099d 0) | head -c 100000000'"
	timed 3 sh -c "$write" , sh -c "$write | cat"
	awk "BEGIN { printf \"  100-byte lines are passed on at %.0f MB/s, or %.0f MB/s into a pipe\n\", \
		400000 / ${ms[0]}, 400000 / ${ms[1]} }"
}

for nodes in 1 4; do
	cores=$((4 / nodes))
	new_cluster --nodes $nodes --cores $cores
	echo "4 ranks on $nodes node(s), inside a job:"
	against_srun
	against openmpi mpirun.openmpi
	against mpich mpiexec.hydra
done
throughput

nodes=16 cores=16
new_cluster --nodes $nodes --cores $cores
timed 7 creel-run -n 256 -- true
echo "256 ranks of true on 16 local nodes: ${ms[0]} ms"
