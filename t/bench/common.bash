# Sourced by each benchmark: a directory to work in, and clusters that are cleared away.
set -euo pipefail

ROOT=$(cd "${BASH_SOURCE[0]%/*}/../.." && pwd)
BUILD=${BUILD:-$ROOT/build}
PATH=$BUILD/bin:$BUILD/t/bench:$BUILD/t/tools:$PATH
work=$(mktemp -d)
export CREEL_SPOOL=$work/spool CREEL_CONF=$work/creel.conf
echo "state_dir = \"$work/state\"" >"$CREEL_CONF"
cd "$work"

stop_cluster() {
	{ creel-cancel --all; creel-wait --timeout 1m --all; creel-local stop; } &>/dev/null || true
}

clean_up() {
	stop_cluster
	[ ! -d "$work/slurm" ] || "$SLURM_SANDBOX" stop "$work/slurm"
	rm -rf "$work"
}
trap clean_up EXIT

# new_cluster OPTION...: on a new spool.
new_cluster() {
	stop_cluster
	CREEL_SPOOL=$(mktemp -d -p "$work")
	creel-local start "$@" &>/dev/null
}

# in_slurm 'OPTIONS' COMMAND...: SLURM_SANDBOX names a program that runs a private Slurm, with
# the verbs start DIR --tuned --nodes N --cores C, exec DIR COMMAND..., and stop DIR.
in_slurm() {
	# shellcheck disable=SC2086 # several options
	"$SLURM_SANDBOX" start "$work/slurm" --tuned $1
	"$SLURM_SANDBOX" exec "$work/slurm" "${@:2}"
	"$SLURM_SANDBOX" stop "$work/slurm"
}

# seconds COMMAND...: how long it takes.
seconds() {
	local began=$EPOCHREALTIME
	"$@" >/dev/null
	awk "BEGIN { printf \"%.3f\", $EPOCHREALTIME - $began }"
}

# rate COUNT COMMAND...: so many things a second, once earlier writes are out of the way.
rate() { sync -f . && awk "BEGIN { printf \"%.0f\", $1 / $(seconds "${@:2}") }"; }

# cpu_used PID...: in nanoseconds.
cpu_used() { printf '/proc/%s/schedstat\n' "$@" | xargs cat | awk '{ sum += $1 } END { printf "%.0f", sum }'; }

# spool_calls FILE: how many calls in the output of strace -y reach the spool's file system.
spool_calls() { grep -F "$CREEL_SPOOL" "$1" | grep -cvE 'resumed>| (mmap|lseek)\('; }
