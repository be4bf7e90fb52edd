# For tests of other people's workflow tools. Several of them listen on every interface,
# so they and the cluster share a network namespace that has only loopback.

load ../helpers
load ../launch

CLIENTS=$ROOT/t/clients

setup() {
	common_setup
	# Nothing of the user's may change how a client behaves.
	export HOME=$BATS_TEST_TMPDIR/home
	unset XDG_CONFIG_HOME XDG_CACHE_HOME PYTHONPATH
	mkdir "$HOME"
	printf '%s\n' 'nodes: [{names: "n[1-2]", cores: 2, mem: 8gb}]' \
		'queues: [{name: batch}, {name: brief, default_time: 1s}]' >../cluster.yaml
	isolated_cluster --config ../cluster.yaml
	inside=(nsenter --net --target "$(daemon_of n1)")
	((EUID == 0)) || inside+=(--user --preserve-credentials)
}

client() { "${inside[@]}" "$@" 3>&-; }

# start_client COMMAND...: in the background, as $runner, and open to Ctrl-C.
start_client() {
	"${inside[@]}" env --default-signal=INT "$@" 3>&- &
	# shellcheck disable=SC2034 # ends_with reads it
	runner=$!
}

# conda_python SCRIPT [ARGUMENT...]
conda_python() { PATH=$BUILD/clients/bin:$PATH client python "$CLIENTS/$1" "${@:2}"; }

# outcomes: each job's name and state, once all have ended.
outcomes() {
	creel-wait --all --timeout 1m >/dev/null || true
	creel-stat --all -H -o name,state | sort | xargs
}
