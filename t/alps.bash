# A Cray for tests: the stand-in apbasil of t/tools, with its files in $APBASIL_DIR.

alps_setup() {
	common_setup
	export APBASIL_DIR=$BATS_TEST_TMPDIR/alps
	mkdir -p "$APBASIL_DIR/held"
	: >"$APBASIL_DIR/log"
	echo 40-43 >"$APBASIL_DIR/nodes"
	cat >>"$CREEL_CONF" <<-EOF
		apbasil = "$BUILD/t/tools/apbasil"
		alps_release_wait_time = 5ms
		alps_release_jitter = 1ms
		alps_inventory_interval = 100ms
	EOF
}

# put FILE LINE...: sets one of the stand-in's files.
put() {
	printf '%s\n' "${@:2}" >"$APBASIL_DIR/.draft"
	mv "$APBASIL_DIR/.draft" "$APBASIL_DIR/$1"
}

# hold ID...: reservations that someone else made.
hold() { for id; do put "held/$id" "$id UNKNOWN ann 1"; done; }
held() { find "$APBASIL_DIR/held" -name '[0-9]*' -printf '%f\n' | sort -n | paste -sd' '; }

# requests METHOD: the details of each such request so far.
requests() { grep -E "^[0-9]+ [0-9.]+ $1" "$APBASIL_DIR/log" | cut -d' ' -f4-; }
count() { requests "$1" | wc -l; }
asked() { (($(count "$1") >= ${2:-1})); }

# cray [LOGIN NODES]: starts a cluster, and waits for ALPS's nodes to join it.
cray() {
	cat >cluster.yaml <<-EOF
		nodes: [{names: "${1:-login1}", cores: 2}]
		alps: {login_nodes: "${1:-login1}"}
		scheduler: {node_timeout: ${NODE_TIMEOUT:-1m}, lost_timeout: ${LOST_TIMEOUT:-30m}}
	EOF
	cluster --config cluster.yaml
	eventually node_is nid00040 idle
}

node() { creel-nodes -H -o "$2" "$1" 2>/dev/null; }
node_is() { [ "$(node "$1" state)" = "$2" ]; }

# pid_of WORD...: this test's process with these words in its command line.
pid_of() {
	local pid
	for pid in $(test_pids); do
		[[ $(tr '\0' ' ' <"/proc/$pid/cmdline") != *"$*"* ]] || echo "$pid"
	done 2>/dev/null
}

# shellcheck disable=SC2046 # one word for each process
kill_agent() { kill -KILL $(pid_of creel-alpsd --node); }
