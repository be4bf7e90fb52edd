#!/bin/sh
# usage: creel-submit --nodes 1-8 --offers accept --each-node dask-pool.sh COMMAND [ARG...]
#
# Runs a Dask worker on every node that the job has, and the Dask scheduler and COMMAND on
# the first. There, Client() finds the pool by itself. Dask recomputes what a lost worker held.
#
# Dask lets anyone who can reach it run code, so this listens on loopback, which suits
# creel-local. On a real cluster set INTERFACE to a trusted network's, or set up Dask's TLS.
set -eu
: "${1:?name a command that uses Dask}"
pool=$PWD/dask-$CREEL_JOB_ID${CREEL_TASK_ID:+.$CREEL_TASK_ID}
contact=$pool/scheduler.json
# A task is not to blame for the workers that are taken from under it.
export DASK_DISTRIBUTED__SCHEDULER__ALLOWED_FAILURES=1000

# Whatever is left in the background, creel ends with this script.
start() {
	dask "$@" --scheduler-file "$contact" --interface "${INTERFACE:-lo}" \
		--no-dashboard --dashboard-address 127.0.0.1:0 >>"$pool/$1-$CREEL_NODE.log" 2>&1 &
}

start_worker() { start worker --name "$CREEL_NODE" --nthreads "${THREADS:-1}" --no-nanny; }

mkdir -p "$pool"
if [ "$CREEL_NODE" != "$(head -n 1 "$CREEL_NODEFILE")" ]; then
	until [ -s "$contact" ] || [ -e "$pool/done" ]; do sleep 0.1; done
	start_worker
	until [ -e "$pool/done" ]; do sleep 0.1; done
	exit
fi

# Without an answer, a waiting job would get its nodes only at the offer's deadline.
while offer=$(creel-offer wait); do
	creel-offer accept "${offer%%[!0-9]*}" || true
done >/dev/null 2>&1 &

start scheduler --port 0
until [ -s "$contact" ]; do
	kill -0 $! 2>/dev/null || { cat "$pool/scheduler-$CREEL_NODE.log" >&2 && exit 1; }
	sleep 0.1
done
start_worker
DASK_SCHEDULER_ADDRESS=$(python3 -c 'import json; print(json.load(open(0))["address"])' <"$contact") "$@"
: >"$pool/done"
