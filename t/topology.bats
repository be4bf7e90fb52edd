load helpers
load describe

machines() {
	printf 'nodes:\n' >cluster.yaml
	printf '  - {mem: 16gb, %s}\n' "$@" >>cluster.yaml
	creel-init --config cluster.yaml >/dev/null
}

# drawn OPTION...: the picture of --dry-run, on one line.
drawn() { creel-submit --dry-run "$@" -- true | sed '1,/^On an idle/d' | tr -s ' \n' ' ' | sed 's/ $//'; }
hosts() { drawn "$@" | grep -o '[a-z]*[0-9] socket' | grep -v '^[0-9]' | cut -d' ' -f1 | xargs; }

@test "counts are exact, bounds hold, and launch matches allocation" { "$BUILD/t/unit/topology"; }

@test "16 processes at 2 per core fit one host of two quad-core sockets, or two of four single ones" {
	machines "names: 'thin[1-2]', cores: 4, sockets: 4, labels: {kind: thin}" \
		"names: fat1, cores: 8, sockets: 2, labels: {kind: fat}"
	equal "$(hosts -n 16 --per-core 2)" fat1
	equal "$(hosts -n 16 --per-core 2 --resource kind=thin)" "thin1 thin2"
	equal "$(hosts -n 12)" "fat1 thin1"
	equal "$(hosts -n 8 --per-slot 1 --group kind)" "thin1 thin2"
}

@test "ranks are drawn by machine, socket and core" {
	machines "names: 'n[1-2]', cores: 4, sockets: 2"
	equal "$(creel-submit --dry-run -n 4 --per-slot 1 --threads 2 --order cyclic -- true | tail -4)" \
		"n1  socket 0  cores 0-1    rank 0
    socket 1  cores 2-3    rank 2
n2  socket 0  cores 0-1    rank 1
    socket 1  cores 2-3    rank 3"
	equal "$(drawn -n 3 -N 2)" "n1 socket 0 core 0 rank 0 core 1 rank 1 n2 socket 0 core 0 rank 2"
	equal "$(drawn -n 3 --per-core 2)" "n1 socket 0 core 0 ranks 0-1 core 1 rank 2"
	equal "$(drawn -c 4)" "n1 socket 0 cores 0-3 rank 0"
	equal "$(drawn -N 1 --per-slot 1)" "n1 socket 0 core 0 rank 0 socket 1 core 2 rank 1"
}

@test "ranks fill the chunks of a select in order" {
	machines "names: 'n[1-3]', cores: 4"
	equal "$(drawn -n 3 --select 1:ncpus=4:mpiprocs=1+2:ncpus=4:mpiprocs=4)" \
		"n1 socket 0 core 0 rank 0 n2 socket 0 core 0 rank 1 core 1 rank 2"
	equal "$(drawn --select 1:ncpus=4:mpiprocs=2:ompthreads=2)" "n1 socket 0 cores 0-1 rank 0 cores 2-3 rank 1"
	equal "$(drawn --select 1:ncpus=1:mpiprocs=3)" "n1 socket 0 core 0 ranks 0-2"
	equal "$(hosts --select 1:ncpus=4:mpiprocs=0+1:ncpus=4)" n2
}

@test "contradictions are refused, with the numbers" {
	machines "names: 'n[1-2]', cores: 4, sockets: 2"
	while IFS='|' read -r options part; do
		# shellcheck disable=SC2086 # the options are several words
		refused "$part" creel-submit $options -- true
	done <<-'E'
		-n 8 -N 2 --per-machine 3|8 processes do not fit: there is room for 6 (2 nodes, at most 3 per machine
		-n 5 -N 1 -c 2 --per-core 2|room for 4 (1 node of 2 cores, at most 2 per core
		-n 1 -N 2|2 nodes need a process each, but --processes is 1
		--select 1:ncpus=1:mpiprocs=1000001|limit of 1000000 processes
		-c 2 --threads 4|4 threads does not fit in 2 cores
		-n 5 --select 2:ncpus=2:mpiprocs=2|room for 4 (select 2:ncpus=2:mpiprocs=2
		--per-machine 1 --select 1:ncpus=2:mpiprocs=2|mpiprocs=2 is more than --per-machine 1
		--threads 2 --select 1:ncpus=2:mpiprocs=2|mpiprocs=2 needs 4 cores
		-N 2 --place pack|pack means one node, but 2
		-n 5 --per-slot 1|needs room for 5 processes
		-n 3 -N 1 --per-slot 1|3 processes at 1 per slot
	E
}

@test "ranks start on the machines that were drawn" {
	machines "names: 'n[1-2]', cores: 4, sockets: 2"
	cluster
	# shellcheck disable=SC2016 # each rank's shell expands it
	creel-submit --wait -n 4 --per-slot 1 --threads 2 --order cyclic --spmd multi -o out -- \
		sh -c 'echo "$CREEL_RANK:$CREEL_NODE:$OMP_NUM_THREADS"'
	equal "$(sort out | xargs)" "0:n1:2 1:n2:2 2:n1:2 3:n2:2"
}

@test "ranks that share a core are bound to it, and the others elsewhere" {
	cluster
	(($(creel-nodes -H -o cores) > 1)) || skip "needs two cores"
	creel-run -n 4 --per-core 2 --label grep Cpus_allowed_list /proc/self/status >bound
	equal "$(sort bound | cut -f2 | uniq -c | awk '{ print $1 }' | xargs)" "2 2"
}
