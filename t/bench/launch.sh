#!/bin/bash
# Starting ranks inside a job, beside mpirun and, if SLURM_SANDBOX names a program that
# runs a private Slurm (start DIR --tuned --nodes N --cores C, exec DIR COMMAND..., stop DIR), srun.
set -euo pipefail

ROOT=$(cd "${0%/*}/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
PATH=$BUILD/bin:$PATH

# median TIMES COMMAND...: of its milliseconds. Jobs call this script for it.
if [ "${1-}" = median ]; then
	for ((i = 0; i < $2; i++)); do
		began=${EPOCHREALTIME/./}
		"${@:3}" >/dev/null </dev/null
		echo $((${EPOCHREALTIME/./} - began))
	done | sort -n | awk -v all="$2" '{ at[NR] = $1 } END { if (NR == all) printf "%.1f", at[int(NR / 2) + 1] / 1000 }'
	exit
fi

work=$(mktemp -d)
self=$ROOT/t/bench/launch.sh
trap 'creel-local stop &>/dev/null; rm -rf "$work"' EXIT
cd "$work"
export CREEL_CONF=$work/creel.conf OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
echo "state_dir = \"$work\"" >"$CREEL_CONF"

# MPI libraries try every interface and look up node names, so they get loopback and no more.
isolate=(unshare --net)
((EUID == 0)) || isolate+=(--map-current-user --keep-caps)
"${isolate[@]}" true 2>/dev/null || isolate=()

# cluster NODES CORES
cluster() {
	[ -z "${CREEL_SPOOL-}" ] || [[ $CREEL_SPOOL != "$work"/* ]] || creel-local stop &>/dev/null
	export CREEL_SPOOL=$work/spool-$1-$2
	shape=(--nodes "$1" --cores "$2")
	if ((${#isolate[@]} > 0)); then
		"${isolate[@]}" sh -c 'ip link set lo up && creel-local start "$@"' sh "${shape[@]}"
	else
		creel-local start "${shape[@]}"
	fi &>/dev/null
}

# timed TIMES COMMAND...: the median, in a job that has the whole cluster.
timed() {
	rm -f out
	creel-submit "${shape[@]}" -n $((shape[1] * shape[3])) --wait -o out -- bash "$self" median "$@" >/dev/null ||
		{ cat out >&2 && return 1; }
	cat out
}

# srun_timed NODES CORES
srun_timed() {
	[ -n "${SLURM_SANDBOX-}" ] || { echo "not measured: SLURM_SANDBOX is not set" && return; }
	"$SLURM_SANDBOX" start "$work/slurm" --tuned --nodes "$1" --cores "$2"
	"$SLURM_SANDBOX" exec "$work/slurm" sbatch -Q --wait -N "$1" -n 4 -o "$work/srun" \
		--wrap "bash '$self' median 21 srun -n 4 true" || true
	"$SLURM_SANDBOX" stop "$work/slurm"
	echo "$(cat "$work/srun") ms"
}

# hello openmpi | mpich LAUNCHER
hello() {
	if ! command -v "mpicc.$1" >/dev/null || ((${#isolate[@]} == 0)); then
		echo "  MPI hello, $1: not measured: it needs mpicc.$1 and a network namespace"
		return
	fi
	[ -e "hello.$1" ] || "mpicc.$1" -O2 -o "hello.$1" "$ROOT/t/mpi/hello.c"
	echo "  MPI hello, $1: creel-run $(timed 7 creel-run "./hello.$1") ms, $2 $(timed 7 "$2" "./hello.$1") ms"
}

# rate COMMAND: of 4 ranks that each write 250 MB of 100-byte lines.
rate() {
	local ms
	# shellcheck disable=SC2016 # the job's shell expands it
	ms=$(timed 3 sh -c 'creel-run sh -c "yes $0 | head -c 250000000" '"$1" "$(printf %099d 0)")
	awk "BEGIN { printf \"%.0f\", 1000000 / $ms }"
}

for nodes in 1 4; do
	cluster $nodes $((4 / nodes))
	echo "4 ranks on $nodes node(s), inside a job:"
	echo "  true: creel-run $(timed 41 creel-run -n 4 -- true) ms" \
		"($(timed 41 creel-run --spmd multi -n 4 -- true) ms with --spmd multi)," \
		"tuned srun $(srun_timed $nodes $((4 / nodes)))"
	hello openmpi mpirun.openmpi
	hello mpich mpiexec.hydra
done
echo "their output is passed on at $(rate '>/dev/null') MB/s, or $(rate '| cat') MB/s into a pipe"
cluster 16 16
echo "256 ranks of true on 16 local nodes: $(timed 7 creel-run -n 256 -- true) ms"
