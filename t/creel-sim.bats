load helpers

# job SUBMIT RUN SIZE ESTIMATE [USER [QUEUE]]
job() { echo "1 $1 -1 $2 $3 -1 -1 $3 $4 -1 1 ${5:-1} -1 -1 ${6:--1} -1 -1 -1"; }
figure() { creel-sim "${@:2}" | awk -v key="$1" '$1 == key { print $2 + 0 }'; }
at_least() { awk "BEGIN { exit !($1 >= $2) }" || { echo "not so: $1 >= $2" >&2 && return 1; }; }

# The second job must wait for the first. The third would delay it; the fourth would not.
four_jobs() {
	job 0 100 2 100
	job 1 50 4 50
	job 2 10 2 200
	job 3 20 2 90
}

@test "EASY gives the figures worked out on paper" {
	four_jobs >trace
	run -0 creel-sim --procs 4 --policy easy --json trace
	equal "$(jq -c '[.jobs, .mean_wait, .p99_wait, .max_wait, .mean_response, .mean_bsld, .utilisation]' <<<"$output")" \
		'[4,61.75,148,148,106.75,5.195,0.7188]'
}

@test "jobs that cannot run are dropped, and a run is cut to its estimate" {
	{ job 0 500 1 100 && job 0 0 1 9 && job 0 9 5 9 && job 0 9 1 -1 && job -1 9 1 9; } >trace
	equal "$(figure dropped --procs 4 trace)" 4
	equal "$(figure mean_response --procs 4 trace)" 100
}

@test "the policy does not see run times before they end" {
	# The first of two like jobs goes first, though it will be the longer.
	{ job 0 100 1 100 && job 1 900 1 1000 2 && job 2 1 1 1000 3; } >trace
	equal "$(figure max_wait --procs 1 trace)" 998
}

@test "a trace gives the same figures however it was saved" {
	{ echo '; MaxProcs: 4' && four_jobs; } >trace
	{ printf '\xef\xbb\xbf' && sed 's/ /\t /g; s/$/\r\n/' trace; } >windows
	tr '\n' '\r' <trace >mac
	{ head -1 trace && four_jobs | tac | sed 's/ 100 / 100.0 /'; } | head -c -1 >shuffled
	for file in windows mac shuffled; do
		equal "$(creel-sim - <$file)" "$(creel-sim --procs 4 trace)"
	done
}

@test "a bad trace is refused with its line and cause" {
	{ job 0 1 1 1 && job 0 x1 1 1; } >word
	{ job 0 1 1 1 && echo 1 2 3; } >short
	four_jobs | gzip >packed
	: >empty
	for case in "word:2: field 4, 'x1'" "short:2: a job has 18 fields, not 3" \
		"packed:1: it is compressed" "empty: none of its 0 jobs" "absent: No such file"; do
		run -1 creel-sim --procs 4 "${case%%:*}"
		contains "$output" "$case"
	done
	run -2 creel-sim word --procs 0
	run -2 creel-sim --procs 4 --malleable 2 word
	run -2 creel-sim --procs 4 --policy esay word
	contains "$output" easy
}

@test "the default policy beats EASY on a synthetic trace, and malleable jobs do better still" {
	workload 3000 64 0.75 1 >trace
	at_least "$(figure mean_wait --policy easy trace)" "1.3 * $(figure mean_wait trace)"
	at_least "1.5 * $(figure max_wait --policy easy trace)" "$(figure max_wait trace)"
	at_least "$(figure mean_wait trace)" "1.3 * $(figure mean_wait --malleable 0.5 trace)"
}

@test "a malleable job follows Amdahl's law and pays for each resize" {
	job 0 1000 1 1000 >trace
	equal "$(figure mean_response --procs 4 --malleable 1 --serial 0.2 trace)" 400
	# On 2 nodes until 110 s, on 1 from 140 to 160 s, and on 2 from 190 s with 760 s of work left.
	job 100 50 1 50 >>trace
	run -0 creel-sim --procs 2 --malleable 0.5 --serial 0 --json trace
	equal "$(jq -c '[.resizes, .max_wait, .mean_response]' <<<"$output")" "[2,10,$(((570 + 60) / 2))]"
}

@test "--config answers what a limit or a queue would change" {
	{ echo '; Queue: 7 short' && job 0 100 3 -1 && job 0 100 1 100 && job 0 100 1 7200 1 7; } >trace
	echo 'nodes: [{names: "n[1-3]", cores: 2}]' >cluster.yaml
	equal "$(figure max_wait --config cluster.yaml trace)" 0
	echo 'queues: [{name: batch, max_running: 1}, {name: short, max_time: 1h}]' >>cluster.yaml
	equal "$(figure max_wait --config cluster.yaml trace)" 100
	equal "$(figure dropped --config cluster.yaml trace)" 1
	echo 'nodes: [{names: n1}]' >cluster.yaml
	run -1 creel-sim --config cluster.yaml trace
	contains "$output" "node n1 needs 'cores:'"
}
