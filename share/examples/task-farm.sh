#!/bin/sh
# usage: creel-submit --nodes 1-8 --offers accept --each-node task-farm.sh TASKS RESULTS
#
# Runs each line of the file TASKS as a shell command, on however many nodes the job has,
# and leaves the output of line N in RESULTS/N.out. A task that is cut short when its node
# is taken away runs again on another, so it must be safe to repeat. One that fails fails
# the job; submit it again, and it carries on.
set -eu
tasks=${1:?name a file of tasks} results=${2:?name a directory for results}

# A lock dies with its holder, which is all that it takes to hand a task on.
attempt() (
	exec 9>>"$results/.$1.lock"
	if flock -n 9 && [ ! -e "$results/$1.out" ]; then
		sh -c "$2" </dev/null >"$results/.$1.$CREEL_NODE" || {
			status=$?
			echo "line $1 of $tasks ended with status $status on $CREEL_NODE" >&2
			exit $status
		}
		mv "$results/.$1.$CREEL_NODE" "$results/$1.out"
	fi
)

# Without an answer, a waiting job would get its nodes only at the offer's deadline.
if [ "$CREEL_NODE" = "$(head -n 1 "$CREEL_NODEFILE")" ]; then
	while offer=$(creel-offer wait); do
		creel-offer accept "${offer%%[!0-9]*}" || true
	done >/dev/null 2>&1 &
fi

mkdir -p "$results"
# An editor on Windows leaves a byte order mark, and a CR on each line.
LC_ALL=C sed '1s/^\xef\xbb\xbf//; s/\r$//' "$tasks" >"$TMPDIR/tasks"
while :; do
	line=0 unfinished=0
	while IFS= read -r task || [ -n "$task" ]; do
		line=$((line + 1))
		[ -e "$results/$line.out" ] || attempt "$line" "$task"
		[ -e "$results/$line.out" ] || unfinished=1
	done <"$TMPDIR/tasks"
	[ "$unfinished" = 1 ] || exit 0
	sleep 0.2
done
