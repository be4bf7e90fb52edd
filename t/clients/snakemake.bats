load clients

# With CI set, Snakemake looks at its jobs every second instead of every ten.
SNAKEMAKE=(env CI=true snakemake --snakefile "$CLIENTS/Snakefile")
PROFILE=$ROOT/share/snakemake

@test "with the profile, a workflow gets its resources and the right result" {
	client "${SNAKEMAKE[@]}" --profile "$PROFILE"
	equal "$(cat total)" 13
	equal "$(outcomes)" "square done square done total done"
	equal "$(field 1 cores,mem,limit | xargs)" "2 700mb 5m"
}

@test "and so it does with plain qsub" {
	client "${SNAKEMAKE[@]}" --jobs 2 --cluster 'qsub -N {rule} -l nodes=1:ppn={threads}'
	equal "$(cat total)" 13
	equal "$(outcomes)" "square done square done total done"
}

@test "with the profile, a job killed at its time limit fails the workflow" {
	run -1 client "${SNAKEMAKE[@]}" --profile "$PROFILE" --cluster 'qsub -q brief -N {rule}' never
	contains "$output" "Error executing rule endless on cluster"
	equal "$(outcomes)" "endless timeout"
}

# interrupted OPTION...: Ctrl-C once the job runs.
interrupted() {
	start_client "${SNAKEMAKE[@]}" never "$@" 2>log
	eventually grep -q '^Submitted job' log
	eventually in_state 1 running
	# shellcheck disable=SC2154 # start_client sets it
	kill -INT "$runner"
	ends_with 1
	equal "$(outcomes)" "endless cancelled"
}

@test "with the profile, Ctrl-C cancels the jobs" {
	interrupted --profile "$PROFILE"
}

@test "and so it does with qdel" {
	interrupted --jobs 1 --cluster 'qsub -N {rule}' --cluster-cancel qdel
}
