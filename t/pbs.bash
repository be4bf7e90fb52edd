# pbs_job [QSUB OPTION...]: submits a job that makes NUMBER.up here, and ends once go exists.
pbs_job() {
	qsub "$@" <<-'EOF'
		cd "$PBS_O_WORKDIR"
		: >"${PBS_JOBID%%[!0-9]*}.up"
		until [ -e go ]; do sleep 0.02; done
	EOF
}

# attribute ID PATH: one attribute of a job, such as Resource_List.ncpus.
attribute() { qstat -x -f -F json "$1" | jq -r ".Jobs[].$2"; }

# states [QSTAT ARGUMENT...]: "ID STATE" for each row, read as Parsl reads it.
states() { qstat "$@" | awk 'NR > 2 { print $1, $5 }' | xargs; }
