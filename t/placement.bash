# For tests of placement: a cluster with daemons, whose passes the test runs.

# nodes 'NAMES CORES MEM [LABELS [MORE]]'...: cluster.yaml may go on in $YAML.
nodes() {
	local line names cores mem labels more
	for line; do
		read -r names cores mem labels more <<<"$line"
		labels=${labels#-}
		labels=${labels//;/, }
		echo "  - {names: '$names', cores: $cores, mem: $mem, labels: {${labels//=/: }}, ${more:-gpus: 0}}"
	done | cat <(echo nodes:) - <(echo "${YAML-}") >cluster.yaml
	cluster --config cluster.yaml --no-sched
}

key() { creel-conf set scheduler.node_group_key "$1"; }

# flags [explicit] [nospan]: sets both settings, to false unless named.
flags() {
	local explicit=false nospan=false
	[[ $* != *explicit* ]] || explicit=true
	[[ $* != *nospan* ]] || nospan=true
	creel-conf set scheduler.only_explicit_psets $explicit
	creel-conf set scheduler.do_not_span_psets $nospan
}

idle() {
	creel-cancel --all &>/dev/null || true
	creel-wait --all &>/dev/null || true
}

# running CHUNK NODE...: the only jobs are one such chunk on each node.
running() {
	local node
	idle
	for node in "${@:2}"; do creel-submit --select "1:$1:host=$node" -- sleep 600 >/dev/null; done
	creel-sched
	equal "$(creel-stat -H -o state | sort -u)" running
}

# try SUBMIT OPTION...: submits a job and runs a pass; id, and the job's fields, say how it went.
try() {
	id=$(creel-submit "$@" -- sleep 600)
	creel-sched
	IFS='|' read -r state pset nodes reason < <(creel-stat -H -o state,pset,nodes,reason "$id" | tr '\t' '|')
}

drop() {
	creel-cancel "$id" >/dev/null
	creel-wait "$id" &>/dev/null || true
}

# starts 'SETS NODES' SELECT [PLACE], waits 'PART OF THE REASON' ..., never 'PART OF THE REFUSAL' ...
starts() {
	try --select "$2" --place "${3:-free}"
	equal "$state $pset $nodes" "running $1"
	drop
}

waits() {
	try --select "$2" --place "${3:-free}"
	equal "$state" queued
	contains "$reason" "$1"
	drop
}

never() { refused "$1" creel-submit --select "$2" --place "${3:-free}" -- true; }
