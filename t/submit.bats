# shellcheck disable=SC2016 # single quotes leave variables to the job's shell
load helpers
load describe

@test "ids count from 1, and with no spool or cluster the job is queued all the same" {
	run -0 --separate-stderr creel-submit -- touch ran
	equal "$output" 1
	contains "${stderr-}" "creel-local start"
	cluster
	run -0 creel-submit --after-ok 1 --wait -- test -e ran
	equal "$output" 2
}

@test "arguments, environment, directory and umask arrive byte for byte" {
	cluster
	mkdir $'odd %j\xff' && cd $'odd %j\xff'
	local words=('' 'a b' $'two\nlines' $'\xff\xfe' '$HOME' -- '*')
	# shellcheck disable=SC2317 # the job calls it
	greet() { echo hello; }
	export -f greet
	export ODD=$'=\n\xc3\r' EMPTY=
	cat >job.sh <<-'E'
		#!/bin/bash
		printf '%s\0' "$@" "$ODD" "${EMPTY-unset}" "$(greet)" "$PWD" "$(umask)"
	E
	umask 027
	bash job.sh "${words[@]}" >expected
	creel-submit --wait -o script.out job.sh "${words[@]}"
	creel-submit --wait -o command.out -- bash job.sh "${words[@]}"
	cmp expected script.out
	cmp expected command.out
}

@test "a script is copied, and runs however it was saved" {
	cluster
	printf '\xef\xbb\xbf#!/bin/sh\r\n#CREEL -o dos\r\necho "[$1]"\r\n' >job.sh
	id=$(creel-submit --hold job.sh x)
	rm job.sh
	creel-alter "$id" --release
	creel-wait "$id"
	equal "$(<dos)" "[x]"
	printf '#CREEL -o mac\recho one\recho two\r' | creel-submit --wait
	equal "$(<mac)" $'one\ntwo'
	printf 'cat <<E\ndata\r\nE\n' | creel-submit --wait -o unix -
	equal "$(<unix)" $'data\r'
	cp /bin/echo program
	creel-submit --wait -o binary program direct
	equal "$(<binary)" direct
}

@test "what cannot be run is refused with the cause" {
	site
	refused "put -- before it" creel-submit sleep 1
	refused "is empty" creel-submit /dev/null
	printf 'echo hi\n' | iconv -t UTF-16 >wide
	refused UTF-16 creel-submit wide
	printf 'a\0b\n' >junk
	refused "NUL byte" creel-submit junk
	refused "NUL byte" creel-submit --each-line <junk
	refused "is empty" creel-submit --each-line </dev/null
	refused "limit of 64mb" creel-submit /dev/zero
	run -2 creel-submit --each-line -- true
	run -2 creel-submit --
}

@test "a wrong value is wrong usage, and says what would be right" {
	while IFS='|' read -r option part; do
		run -2 creel-submit "$option" -- true
		contains "$output" "$part"
	done <<-'E'
		--time=30|30s for seconds or 30m for minutes
		--time=0s|say none
		--mem=4|needs a unit
		--nodes=4-2|rising range
		--cores=0|from 1
		--array=9-1|such as 1-100
		--array=0-1000000|up to 1000000
		--after=|no job is named
		--order=cylcic|cyclic
		--warn=USR1|USR1@5m
		--mail-to=-oQ/tmp|not a mail address
	E
}

@test "a job that could never run, or contradicts itself, is refused and leaves nothing" {
	site
	refused 9 creel-submit -c 9 -- true
	refused 5 creel-submit -N 5 -- true
	refused short creel-submit -q shrot -- true
	refused 2h creel-submit -q short -t 2h -- true
	refused "no job 7" creel-submit --after 7 -- true
	refused "9 processes" creel-submit -N 2 -n 9 --per-machine 4 -- true
	refused "nodes and select" creel-submit -N 2 --select 3 -- true
	refused "mem and total-mem" creel-submit --mem 1g --total-mem 1g -- true
	refused "--nodes 1-4" creel-submit --offers ask -- true
	refused --time creel-submit --warn USR1@1m -- true
	refused "no launcher" creel-submit --spmd pvm -- true
	equal "$(find "$CREEL_SPOOL/bodies" -type f)" ""
	equal "$(creel-submit -- true 2>/dev/null)" 1
}

@test "options become the description, and --dry-run submits nothing" {
	site
	options_give <<-'E'
		-N 2 -c 4 --mem 1G --gpus 1|select=2:ncpus=4:mem=1gb:ngpus=1|place=scatter
		-N 1-3 --offers accept --each-node|nodes=1-3|offers=accept|each-node=true
		--select 2:ncpus=2+1:ncpus=4 --total-mem 8g|select=2:ncpus=2:mem=2gb+1:ncpus=4:mem=4gb
		--place scatter --exclusive --group switch|place=scatter:excl:group=switch
		--resource ib --resource host=n2|select=1:host=n2:ib=true
		-n 16 --per-core 2 --order cyclic --spmd mpi|total-cores=8|order=cyclic|spmd=mpi
		-n 4 --threads 2 --per-slot 1|total-cores=8|per-slot=1
		--array 7,1-3,2%2 --priority -5|array=1-3,7%2|priority=-5
		-t 1:30:00 --warn usr1@5m --rerun|time=1h30m|warn=USR1@5m|rerun=true
		--begin 2031-05-06T07:08 --hold --hold=no|begin=2031-05-06T07:08:00|hold=
		--chdir sub|directory=@/sub
	E
	contains "$(creel-submit --dry-run -n 2 --resource host=n3 -- true | sed '1,/^$/d')" n3
	equal "$(creel-stat -H --all)" ""
}

@test "the site and the queue supply defaults" {
	site
	creel-conf set scheduler.default_mem_per_core 256mb
	options_give <<-'E'
		-c 2|queue=batch|time=none|mem-per-core=256mb|spmd=single
		--mem 0|mem-per-core=
		-q short|time=10m|spmd=multi
		-q short -t 1m --spmd single|time=1m|spmd=single
	E
}

@test "#CREEL lines are options, and the command line wins" {
	site
	cat >job.sh <<-'E'
		#!/bin/sh

		#CREEL -N2 --cores=3 --name "two words"  # it's a comment
		#CREEL --time 5m \
		#CREEL --hold
		#PBS -l walltime=1:00:00 -p 3
		true
		#CREEL --exclusive
	E
	described "select=2:ncpus=3|name=two words|time=5m|hold=true|priority=3|place=scatter" job.sh
	described "select=4:ncpus=3|time=1m|hold=" -N 4 -t 1m --hold=no job.sh
	described "select=1:ncpus=8" --select 1:ncpus=8 job.sh
	described "priority=|time=5m" --directives creel job.sh
	described "name=job.sh" --directives none job.sh
	printf '#!/bin/sh\n#CREEL --core 2\n' >typo.sh
	refused "typo.sh:2: #CREEL: unknown option --core: did you mean --cores?" creel-submit typo.sh
}

@test "the command line wins over --file, in what to run too" {
	site
	printf 'cores: 2\ntime: 5m\ncommand: [echo, file]\n' >job.yaml
	described "select=1:ncpus=2|time=1m|command=echo file" -t 1m -f job.yaml
	described "time=5m|name=true|command=true" -f job.yaml -- true
}

@test "--key gives one job, however often and at once it is tried" {
	site
	seq 6 | xargs -P 6 -I{} creel-submit --key k -- echo a >ids
	equal "$(xargs <ids)" "1 1 1 1 1 1"
	equal "$(find "$CREEL_SPOOL/bodies" -type f | wc -l)" 1
	refused "job 1, whose command differs" creel-submit --key k -- echo b
	equal "$(creel-submit --key other -- echo a 2>/dev/null)" 2
}

@test "--wait prints the id and exits as the job did" {
	cluster
	run -7 creel-submit --wait -- sh -c 'exit 7'
	equal "$output" 1
}

@test "--each-line makes a task of each line that is not blank" {
	cluster
	printf '\xef\xbb\xbfecho a $CREEL_TASK_ID\r\n\r\n  \necho b $CREEL_TASK_ID\r\necho "c"' |
		creel-submit --each-line --array %2 --wait
	equal "$(cat creel-1.{1,2,3}.out)" $'a 1\nb 2\nc'
}

@test "a body is private, and damage to it stops only what it touches" {
	cluster
	printf 'echo first\necho second\n' | creel-submit --each-line --hold
	body=$(find "$CREEL_SPOOL/bodies" -type f)
	equal "$(stat -c %a "$body")" 600
	run -1 grep -rq second "$CREEL_SPOOL/journal"
	sed -i 's/echo second/echo sekond/' "$body"
	creel-alter 1 --release
	run -125 creel-wait 1
	in_state 1.1 "done"
	contains "$(field 1.2 reason)" damaged
}

@test "a body is not read through a symbolic link" {
	cluster
	creel-submit --hold -- touch ran
	body=$(find "$CREEL_SPOOL/bodies" -type f)
	mv "$body" moved && ln -s "$PWD/moved" "$body"
	creel-alter 1 --release
	run -125 creel-wait 1
	[ ! -e ran ]
}

@test "the manual's examples run" {
	site && cluster
	echo a >a.txt && echo b >b.txt
	printf '#!/bin/sh\n[ $2 != 2 ] || ! mkdir tried.$1 2>/dev/null && echo $1/$2\n' >model && chmod +x model
	examples creel-submit.1
	equal "$(xargs <results)" '0.1/1 0.1/2 0.1/3 0.2/1 0.2/2 0.2/3'
	equal "$(<list)" $'a.txt.gz\nb.txt.gz'
	examples creel-alter.1
	equal "$(field 5 limit)" 2h
}

@test "backslashes come back from the journal as they were typed" {
	for name in 'a \Mx' 'a\\ b\t%5C' "a b\\"; do
		id=$(creel-submit --name "$name" -- true)
		equal "$(creel-stat --json "$id" | jq -r '.. | .name? // empty')" "$name"
	done
}

@test "what can hardly be meant is queued, with a warning" {
	site
	warned() { contains "$("${@:2}" 2>&1)" "$1"; }
	quiet() { equal "$(creel-submit --dry-run "$@" 2>&1 >/dev/null)" ""; }
	echo 'echo $1' >job.sh
	warned "--array comes after the script" creel-submit job.sh --array 1-9
	warned "put sh -c before it" creel-submit -- 'echo hi >x'
	warned "no directory logs/" creel-submit -e logs/%j job.sh
	printf 'set -e\n#SBATCH -t 5\n' >late.sh
	warned "late.sh:1: this command ends the directives" creel-submit late.sh
	warned "#SBATCH lines of late.sh are not read" qsub late.sh
	equal "$(creel-stat -H -o id | xargs)" "1 2 3 4 5"
	cp /bin/true solver
	warned "./solver will start once: for 2 processes, add --spmd mpi" creel-submit -n 2 -- ./solver
	warned "%A in a file's name stays as it is" creel-submit -o %A_%a.out -- true
	quiet -n 2 --spmd single -o %%A%04a.%x% -- ./solver
	echo 'exec solver "$@"' >wrapper.sh
	printf 'qsub <<E\n#PBS -N inner\nE\n' >nested.sh
	mkdir logs
	quiet -o logs/%j -e %j/errors wrapper.sh --threads 2
	quiet nested.sh
}

@test "an unknown option is met with the one that was meant" {
	for guess in --arry=1-3:array -J:name --cpus:cores --partition:queue; do
		run -2 creel-submit "${guess%:*}" x
		contains "$output" "did you mean --${guess#*:}?"
	done
	run -0 creel-run --help
	[[ $output == *--cores* && $output != *--array* ]]
}

@test "a limit on files that the snapshot exceeds fails no submit, and leaves no litter" {
	(ulimit -f 2000 && for _ in {1..20}; do creel-submit --hold -- true || exit; done)
	equal "$(ls "$CREEL_SPOOL/cache")" ""
}

@test "a job whose id cannot be printed is said to be queued" {
	run -1 sh -c 'creel-submit -- true >/dev/full'
	contains "$output" "job 1 is queued, but"
	equal "$(creel-stat -H -o id -u "$(id -un)")" 1
	run -2 creel-submit --time 0 -- true
	contains "$output" "say none"
}
