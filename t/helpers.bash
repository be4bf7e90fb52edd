# Loaded by every test file. Each test gets a spool, a creel.conf and a directory of its
# own. A file that needs more defines setup or teardown, and calls common_setup or
# common_teardown from it.

bats_require_minimum_version 1.5.0

ROOT=$(cd "${BASH_SOURCE[0]%/*}/.." && pwd)
BUILD=${BUILD:-$ROOT/build}
PATH=$BUILD/bin:$BUILD/t/tools:$PATH

common_setup() {
	export CREEL_SPOOL=$BATS_TEST_TMPDIR/spool CREEL_CONF=$BATS_TEST_TMPDIR/creel.conf
	unset CREEL_JOB_ID CREEL_TASK_ID CREEL_NODE CREEL_NODEFILE
	printf '%s = "%s"\n' state_dir "$BATS_TEST_TMPDIR/state" tmp_dir "$BATS_TEST_TMPDIR" >"$CREEL_CONF"
	mkdir "$BATS_TEST_TMPDIR/work"
	cd "$BATS_TEST_TMPDIR/work" || return
}

# Every process that a test starts inherits its CREEL_CONF, which tells it from all others.
test_pids() {
	grep -lsFxz "CREEL_CONF=$BATS_TEST_TMPDIR/creel.conf" /proc/[0-9]*/environ | cut -d/ -f3
}

common_teardown() {
	local pids
	export -n CREEL_CONF
	while pids=$(test_pids) && [ -n "$pids" ]; do
		# shellcheck disable=SC2086 # one word for each process
		kill -KILL $pids 2>/dev/null || true
	done
}

setup() { common_setup; }
teardown() { common_teardown; }

# cluster [OPTION...]: starts daemons that do not hold bats's own descriptor open.
cluster() { creel-local start "$@" >/dev/null 3>&-; }

# eventually COMMAND...: retries until it succeeds, for up to a minute.
eventually() {
	local end=$((SECONDS + 60))
	until "$@"; do
		((SECONDS < end)) || { echo "never true: $*" >&2 && return 1; }
		sleep 0.02
	done
}

# field ID NAME: one field of one job.
field() { creel-stat -H -o "$2" "$1"; }
in_state() { [ "$(field "$1" state)" = "$2" ]; }

# equal ACTUAL EXPECTED and contains TEXT PART show both sides when they fail.
equal() {
	[ "$1" = "$2" ] || { printf 'got:      %s\nexpected: %s\n' "$1" "$2" >&2 && return 1; }
}

contains() {
	[[ $1 == *"$2"* ]] || { printf 'got:     %s\nlacking: %s\n' "$1" "$2" >&2 && return 1; }
}

# gated NAME [SUBMIT OPTION...]: submits a job that makes NAME.up, and ends once NAME.go exists.
gated() {
	# shellcheck disable=SC2016 # the job's shell expands it
	creel-submit "${@:2}" -- sh -c ': >"$0.up"; until [ -e "$0.go" ]; do sleep 0.02; done' "$1"
}
