# For tests with several hosts. Each is this machine with a state directory of its own.

hosts_setup() {
	common_setup
	# shellcheck disable=SC2016 # libconfuse expands it
	printf 'state_dir = "%s/state-${TEST_HOST:-a}"\n' "$BATS_TEST_TMPDIR" >"$CREEL_CONF"
}

# on HOST COMMAND...
on() { TEST_HOST=$1 "${@:2}"; }

# daemon HOST COMMAND...: starts it in the background, and leaves its process id in $!.
daemon() { TEST_HOST=$1 "${@:2}" >>"$BATS_TEST_TMPDIR/log" 2>&1 3>&- & disown; }

# site_yaml NODES NODE_TIMEOUT LOST_TIMEOUT: prints a cluster.yaml of one-core nodes.
site_yaml() {
	printf 'nodes: {names: "%s", cores: 1}\nscheduler: {node_timeout: %s, lost_timeout: %s}\n' "$@"
}

node_is() { [ "$(creel-nodes -H -o state "$1")" = "$2" ]; }
gone() { [ ! -e "/proc/$1" ] || grep -qs '^State:.Z' "/proc/$1/status"; }
suspended() { grep -qs '^State:.T' "/proc/$1/status"; }
after_pass() { creel-sched && "$@"; }
scheduling() { grep -qs "process $1 on" "$CREEL_SPOOL"/locks/sched/*; }
logged() { grep -qF "$1" "$BATS_TEST_TMPDIR/log"; }

# freeze PID...: returns once each has stopped.
freeze() {
	local pid
	kill -STOP "$@"
	for pid; do eventually suspended "$pid"; done
}
