# For tests of steps.

# hold [SUBMIT OPTION...]: job 1 runs, and does nothing.
hold() {
	creel-submit "$@" -- sleep 60 >/dev/null
	eventually in_state 1 running
}

# step [OPTION...] COMMAND...: runs it in job 1.
step() { creel-run --job 1 "$@" 3>&-; }

# start_step [OPTION...] COMMAND...: the same in the background, as $runner.
start_step() {
	creel-run --job 1 "$@" >out 2>err 3>&- &
	runner=$!
}

# ends_with STATUS: of $runner.
ends_with() {
	local status=0
	wait "$runner" || status=$?
	equal "$status" "$1"
}

# in_line COMMAND...: its output, sorted, with commas for newlines.
in_line() { "$@" | sort | paste -sd,; }

lines_in() { [ -e "$1" ] && [ "$(wc -l <"$1")" -ge "$2" ]; }
daemon_of() { creel-local status -H -o name,pid | awk -v name="$1" '$1 == name { print $2 }'; }

# all_gone FILE: of the processes that it lists.
all_gone() {
	local pid
	while read -r pid; do
		! grep -qs '^State:.[^Z]' "/proc/$pid/status" || return 1
	done <"$1"
}

# MPI libraries try every interface and look up node names, so they get loopback and no more.
isolated_cluster() {
	local isolate=(unshare --net)
	((EUID == 0)) || isolate+=(--map-current-user --keep-caps)
	"${isolate[@]}" true 2>/dev/null || skip "needs a network namespace"
	"${isolate[@]}" sh -c 'ip link set lo up && creel-local start "$@"' sh "$@" >/dev/null 3>&-
}

# batch [SUBMIT OPTION...] -- COMMAND...: prints a job's output, and has its status.
batch() {
	local status=0
	creel-submit --wait -o batch.out -e batch.err "$@" >/dev/null || status=$?
	cat batch.out
	cat batch.err >&2
	rm batch.out batch.err
	return "$status"
}
