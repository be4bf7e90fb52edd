# Where a test names a workflow tool, it makes that tool's own call and reads the answer as it does.
load helpers
load pbs

# Job 1 has failed with status 3, job 2 runs on both nodes, and job 3 is queued.
three_jobs() {
	cluster --nodes 2 --cores 2
	run -3 qsub -W block=true -N over <<<'exit 3'
	pbs_job -N demo -A lab -l select=2:ncpus=2:mpiprocs=2:mem=64mb,walltime=1:30:00
	pbs_job -N a-name-longer-than-its-column
	eventually test -e 2.up
}

@test "rows: the layouts, and Parsl's Torque provider, Cylc and PSI/J" {
	three_jobs
	equal "$(qstat)" "$(
		echo 'Job id            Name             User              Time Use S Queue'
		echo '----------------  ---------------- ----------------  -------- - -----'
		printf '%-17s %-16s %-16s  %8s %1s %-16s\n' 2.creel demo "$(id -un)" 0 R batch \
			3.creel 'a-name-longer-t*' "$(id -un)" 0 Q batch
	)"
	equal "$(states 2.creel 3.creel)" '2.creel R 3.creel Q'
	equal "$(states -x)" '1.creel F 2.creel R 3.creel Q'

	run -153 --separate-stderr qstat 1 2 9
	equal "$(grep -o '^[0-9]*' <<<"$output")" 2
	# shellcheck disable=SC2154 # run sets it
	equal "$stderr" "qstat: 1.creel Job has finished, use -x or -H to obtain historical job information
qstat: Unknown Job Id 9.creel"
	run -35 qstat 9 1

	equal "$(qstat -u "$(id -un)" | tail -n +6 | cut -d' ' -f1 | xargs)" '2.creel 3.creel'
	equal "$(qstat -n -1 -r | awk 'NR > 5 { print $1, $6, $7, $8, $9, $10, $12 }')" \
		'2.creel 2 4 128mb 01:30 R n1/0*2+n2/0*2'
	contains "$(qstat -s -i)" $'Q    --\n   Not Running: '
	equal "$(qstat -H -w | awk 'NR > 5 { print $1, $10 }')" '1.creel F'
}

@test "JSON: Parsl's PBS Pro provider, PSI/J and HyperQueue" {
	three_jobs
	equal "$(qstat -x -f -F json 1.creel 2.creel 3.creel | jq -c '.Jobs | map_values(.job_state)')" \
		'{"1.creel":"F","2.creel":"R","3.creel":"Q"}'
	qstat -f -F json -x 1.creel 3.creel |
		jq -e '.Jobs["1.creel"].Exit_status == 3 and (.Jobs["3.creel"].comment | length > 15)'
	POSIXLY_CORRECT=1 qstat -f 1.creel -f 2.creel -F json -x | jq -e '
		.Jobs["1.creel"] | [.mtime, .stime] | all(strptime("%a %b %d %H:%M:%S %Y"))'
	qstat -f 2.creel -F json | jq -e --arg here "$PWD" '.Jobs["2.creel"] |
		.Resource_List.walltime == "01:30:00" and .Resource_List.ncpus == 4 and
		(.resources_used.walltime | test("^00:[0-9]{2}:[0-9]{2}$")) and
		.Variable_List.PBS_O_WORKDIR == $here and .Account_Name == "lab"'
	run -153 --separate-stderr qstat -f -F json 9
	jq -e '.pbs_server == "creel" and (has("Jobs") | not)' <<<"$output"
	run -2 qstat -F json
}

@test "full text: Nextflow and AiiDA" {
	three_jobs
	polled() { qstat "$@" | grep -E '^Job Id:|job_state =' | xargs; }
	live='Job Id: 2.creel job_state = R Job Id: 3.creel job_state = Q'
	equal "$(polled -f -1)" "$live"
	equal "$(polled -f -1 batch)" "$live"
	equal "$(polled -f batch)" "$live"
	equal "$(polled -f "@$(qstat -B | grep -Ev '^(Server|---)' | cut -d' ' -f1)")" "$live"
	equal "$(polled -f "-u$(id -un)")" "$live"
	run -170 qstat -f nowhere

	run -0 qstat -f 2.creel
	equal "${lines[0]}" 'Job Id: 2.creel'
	for line in 'Job_Name = demo' 'queue = batch' 'exec_host = n1/0*2+n2/0*2' \
		'exec_vnode = (n1:ncpus=2)+(n2:ncpus=2)' 'Resource_List.mpiprocs = 4' \
		'Resource_List.nodect = 2' 'Resource_List.mem = 128mb' 'Hold_Types = n'; do
		contains "$output" $'\n    '"$line"$'\n'
	done
	equal "$(expand <<<"$output" | grep -c '.\{80\}')" 0
	unwrapped=$(qstat -f -w 2 | grep Variable_List)
	contains "${output//$'\n\t'/}" "$unwrapped"
	contains "$(qstat -f -w 2)" ":$PWD/demo.o2"
	contains "$(qstat -f -F dsv 2)" 'Job Id: 2.creel|Job_Name=demo|'
}

@test "Exit_status tells how a job ended" {
	cluster --nodes 1 --cores 4
	pbs_job
	creel-submit -- sh -c 'kill -KILL $$'
	creel-submit --time 50ms -- sleep 100
	creel-submit -- /no/such/program
	pbs_job -h
	eventually test -e 1.up
	qdel 1 5
	run creel-wait 1 2 3 4
	equal "$(qstat -xf -F json | jq -c '[.Jobs[].Exit_status]')" '[271,265,-29,-1,null]'
}

@test "holds, dependencies, start times and arrays have their states" {
	cluster --nodes 1 --cores 1
	pbs_job -J 1-3
	pbs_job -h
	pbs_job -W depend=afterok:2
	pbs_job -a 209901010000
	eventually test -e 1.up
	qdel '1[3].creel'
	equal "$(states)" '1[].creel B 2.creel H 3.creel H 4.creel W'
	equal "$(states -t '1[]')" '1[].creel B 1[1].creel R 1[2].creel Q 1[3].creel X'
	equal "$(states -Jt)" "$(states '1[1-3].creel')"
	equal "$(qstat -p -J | awk 'NR > 2 { print $4 }')" 33
	equal "$(attribute 3 depend) $(attribute 3 Hold_Types)" 'afterok:2.creel s'
	equal "$(attribute '1[2]' array_id)" '1[].creel'
	equal "$(qstat -Q | tail -n 1 | xargs)" 'batch 0 4 yes yes 0 1 2 1 0 0 Exec'
	equal "$(qstat -q | tail -n 1 | xargs)" '1 3'
	qstat -Bf -F json | jq -e '.Server.creel.default_queue == "batch"'
	qstat -Qf -F json batch | jq -e '.Queue.batch.total_jobs == 4'
}

@test "the counts of a queue follow dependencies and arrays" {
	cluster --nodes 1 --cores 1
	creel-submit --wait -- true
	gated first --array 1-2
	eventually test -e first.up
	for after in -ok=1 =1 -ok=2 -ok=2.1 -start=2 -ok=1,2 -start=3; do
		creel-submit --after$after -- true
	done
	creel-submit --after-ok 1 --begin +1h -- true
	creel-submit --array 1-2 -- true
	creel-submit --array 1-2 --hold -- true
	equal "$(states | tr -cd '[:upper:]')" BQQHHQHHWQH
	equal "$(qstat -B | tail -n 1 | xargs)" 'creel 0 11 4 1 5 1 0 0 Active'
	equal "$(qselect -J -s Q)" '11[].creel'
}

@test "no jobs is no output, and no spool is an outage to Cylc" {
	run -1 qstat 1
	contains "$output" "cannot connect to server"
	creel-init
	run -0 qstat
	equal "$output" ''
}

@test "a name stays one field, one line and a string" {
	creel-init
	creel-submit --name $'a b\nJob Id: 9' -- true
	creel-submit --name 007 -- true
	equal "$(states)" '1.creel Q 2.creel Q'
	equal "$(qstat -f | grep -c '^Job Id')" 2
	equal "$(qstat -f -F json | jq -c '[.Jobs[].Job_Name]')" '["a b\nJob Id: 9","007"]'
}
