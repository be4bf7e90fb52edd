# shellcheck disable=SC2016 # job files hold their own dollar signs
load helpers
load describe

FILES=$BATS_TEST_DIRNAME/jobfiles

setup() { common_setup && site; }

# Each of these writes the file job, from a line of a table.
yaml() { printf '%b\n' "${1//; /\\n}" >job; }
rsl() { echo "&(executable=/bin/true)$1" >job; }
jsdl() {
	local application=${1%%;*} resources=${1#*;}
	echo "<JobDefinition><JobDescription><Application><x:SPMDApplication>" \
		"<x:Executable>/bin/true</x:Executable>$application</x:SPMDApplication></Application>" \
		"<Resources>$resources</Resources></JobDescription></JobDefinition>" >job
}

# gives FORMAT and refuses FORMAT read lines of 'TEXT @ FACTS' and 'TEXT @ PART OF THE MESSAGE'.
gives() {
	local line
	while read -r line; do
		echo "$line" && "$1" "${line% @ *}"
		described "${line##* @ }" -f job
	done
}

refuses() {
	local line
	while read -r line; do
		"$1" "${line% @ *}"
		refused "${line##* @ }" creel-submit -f job
	done
}

@test "each format gives the description that options do" {
	like() { equal "$(creel-submit --dry-run -f "$FILES/$1")" "$(creel-submit --dry-run "${@:2}")"; }
	like options.yaml --name sweep -N 2 -c 4 --mem 2gb -t 90m --exclusive --per-machine 2 \
		--env 'GREETING=hello there' -- printf $'%s\n' 'two words' ''
	like saga.yaml --spmd MPI -n 8 -N 2 --per-machine 4 --threads 2 --total-mem 1gb -t 10m --env A=1 \
		-- /bin/echo -n hello
	like spmd.jsdl --spmd http://www.ogf.org/jsdl/2007/02/jsdl-spmd/MPICH2 -n 6 -N 3 --per-machine 2 \
		--threads 3 -- /bin/hostname
	like gram.rsl --spmd multiple -n 4 -N 2 --order cyclic -t 10m --mem-per-core 64mb --env A=1 \
		--env 'B=x y' -- /bin/echo "it's" "a 'b'" '"c"' xy
}

@test "jobs from files run" {
	cluster
	printf 'output: script.out\nargs: [one]\nscript: |\n  echo "$1 $A"\nenv: [A=b]\n' >script.yaml
	for file in "$FILES/posix.jsdl" "$FILES/gram.rsl" script.yaml; do creel-submit --wait -f "$file"; done
	equal "$(cat '100%.1')" '[ a & b ][][/data/in][77]'
	equal "$(field 1 name,cores,mem,limit | tr '\t' '|')" 'limits and words|2|256mb|1m30s'
	equal "$(uniq -c creel-2.out | tr -s ' ')" " 4 it's a 'b' \"c\" xy"
	equal "$(cat script.out)" 'one b'
}

@test "the command line wins" {
	described 'processes=2|threads=2|time=1h|command=true' -n 2 -t 1h -f "$FILES/saga.yaml" -- true
}

@test "a byte order mark, CRLF and the file's name make no difference" {
	for file in "$FILES"/*; do
		{ printf '\xef\xbb\xbf' && sed 's/$/\r/' "$file"; } >job.txt
		equal "$(creel-submit --dry-run -f - <job.txt)" "$(creel-submit --dry-run -f "$file")"
	done
}

@test "YAML" {
	touch program && chmod +x program
	gives yaml <<-'E'
		Executable: program @ command=./program
		command: [program] @ command=program
		{"command": ["true"], "N": 2, "array": [1, 3]} @ nodes=2|array=1,3
		Executable: x; NumberOfProcesses: 16; ProcessesPerCore: 2 @ processes=16|total-cores=8
		Executable: x; ProcessesPerMachine: 2; ProcessesPerSlot: 1 @ per-machine=2|per-slot=1
		Executable: x; TotalCPUCount: 8; NumberOfProcesses: 2 @ threads=4
		executable: x; total_cpu_count: 3; wall_time_limit: 5 @ processes=3|time=5m
		Executable: x; CandidateHosts: [n2, n3]; Queue: short @ select=1:host=n2,n3|queue=short
		args: [c]; command: [a, b] @ command=a b c
		Executable: x; OperatingSystemType: [Linux]; CPUArchitecture: any; JobContact: [] @ command=x
	E
	refuses yaml <<-'E'
		Executable: x; OperatingSystemType: Solaris @ creel's nodes run Linux
		Executable: x; JobContact: [mailto:a@example.org, "fax:1"] @ only by mailto:
		command: x; coers: 2 @ job:2:1: coers: unknown key: did you mean 'cores'?
		command: x; time: 30 @ job:2:1: time: '30' needs a unit
		command: x; cores: [1, 2] @ cores takes one value
		command: x; script: y @ give only one of
		command: x; threads: 1; ThreadsPerProcess: 2 @ already set --threads
		command: x; FileTransfer: [a > b] @ FileTransfer: creel stages no files
		command: x; TotalCPUCount: 4; NumberOfProcesses: 8 @ 8 processes of 1 threads need more than 4 CPUs
		# nothing @ is empty
	E
}

@test "JSDL" {
	gives jsdl <<-'E'
		;<TotalCPUCount><LowerBoundedRange exclusiveBound="true">3</LowerBoundedRange></TotalCPUCount> @ processes=4|spmd=multi
		;<TotalResourceCount><Range><LowerBound>2</LowerBound><UpperBound>4</UpperBound></Range></TotalResourceCount> @ nodes=2
		<NumberOfProcesses actualtotalcpucount="true"/>;<IndividualCPUCount><Exact>3</Exact></IndividualCPUCount> @ select=1:ncpus=3|per-core=1
		<ThreadsPerProcess actualIndividualCPUCount="1"/>;<IndividualCPUCount><Exact>3</Exact></IndividualCPUCount> @ threads=3
		;<CandidateHosts><HostName>n*</HostName></CandidateHosts><ExclusiveExecution>1</ExclusiveExecution> @ select=1:host=n*|place=scatter:excl
		;<v:WallclockTime><UpperBoundedRange>18000.0</UpperBoundedRange></v:WallclockTime> @ time=5h
	E
	refuses jsdl <<-'E'
		;</Resources><DataStaging><Source/></DataStaging><Resources> @ DataStaging: creel stages no files
		;<IndividualCPUSpeed/> @ IndividualCPUSpeed: creel cannot honour
		<UserName>nobody-else</UserName>; @ UserName: a job runs as whoever submits it
		;<CPUArchitecture><CPUArchitectureName>parisc</CPUArchitectureName></CPUArchitecture> @ not parisc
		;<TotalCPUCount><Exact>many</Exact></TotalCPUCount> @ 'many' is not an amount
		<Input filesystemName="X">a</Input>; @ the FileSystem X has no MountPoint
		<SPMDVariation>PVM</SPMDVariation>; @ no launcher 'PVM'
		<Argument>; @ Argument (line 1) is never closed
	E
	echo '<JobDefinition><JobDescription><Application><ApplicationName>Sleep</ApplicationName>' \
		'</Application></JobDescription></JobDefinition>' >job
	refused "to look up 'Sleep'" creel-submit -f job
}

@test "RSL" {
	gives rsl <<-'E'
		(count=2) @ processes=2|spmd=multi
		(count=2)(jobType=single)(maxMemory=10) @ spmd=single|mem=10mb
		(&(count=2)(job_type=MPI)) @ processes=2
		(maxTime=5)(maxWallTime=7) @ time=7m
		(wallTime="2 hours")(cputime=1) @ time=2h|command=prlimit '--cpu=60' -- /bin/true|name=true
		(rsl_substitution=(a b)($(a) c))(arguments=$(b) $(d e) x$(a)y) @ command=/bin/true c e xby
	E
	refuses rsl <<-'E'
		(count=asdf) @ job:1:25: count: 'asdf' is not a whole number
		(hostCount=-1) @ '-1' is not
		(maxWallTime=-1) @ maxWallTime
		(jobType=condor) @ condor
		(environment=(a b c)) @ each entry is a pair
		(count>1) @ only '='
		(arguments=$(NOPE)) @ $(NOPE) is not defined
		(arguments="open) @ quotation is never closed
		(* open @ comment is never closed
		(count=1 @ expected ')', but the file ends
		(|(count=1)(count=2)) @ leaves a choice
		(file_stage_in=(gsiftp://x/y z)) @ file_stage_in: creel stages no files
		(stdout=https://x/y) @ stdout: it is a URL
		(colour=red) @ colour: creel does not know
	E
	echo '+(&(executable=a))(&(executable=b))' >job && refused multi-request creel-submit -f job
	echo '&(count=1)' >job && refused 'has no executable' creel-submit -f job
}

@test "entities, depth and size are refused" {
	echo '<!DOCTYPE a [<!ENTITY e SYSTEM "secret">]><JobDefinition>&e;</JobDefinition>' >job
	refused 'a DOCTYPE is not allowed' creel-submit -f job
	printf '<a>%.0s' {1..65} >job
	refused '64 deep' creel-submit -f job
	rsl "(arguments=$(printf '(%.0s' {1..65})"
	refused 'limit of 64' creel-submit -f job
	rsl "(rsl_substitution=(a x)$(printf '(a $(a)$(a))%.0s' {1..40}))"
	refused 'limit of 8mb' creel-submit -f job
	head -c 9M /dev/zero >job
	refused 'larger than the limit of 8mb' creel-submit -f job
}

@test "the manual's examples are one job three times" {
	examples creel-jobfile.5
	equal "$(creel-stat -H -o name,limit | uniq -c | xargs)" "3 echo 10m"
}
