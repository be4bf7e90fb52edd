# shellcheck disable=SC2016 # single quotes leave variables to the job's shell
load helpers
load describe

setup() { common_setup && site; }

@test "which lines are directives" {
	printf '%b\n' '#PBS -N first' '' '  # note' ': note' '##PBS -h' '# PBS -h' '#PBSX -h' \
		'    #PBS -q short' '#PBS\t-l\tmem=1gb\t' '#PBS -lwalltime=5:00 -hn -p 4' \
		"#PBS -l nodes=2   # don't -r y" '#PBS -N last // -r y' '#PBS -l walltime=9:00' \
		'set -e' '#PBS -r y' >job.sh
	facts='name=last|queue=short|time=5m|priority=4|hold=true|rerun=|place=scatter:excl'
	facts+='|select=2:ncpus=1:mem=512mb:mpiprocs=1'
	described "$facts" job.sh
	{ printf '\xef\xbb\xbf' && sed 's/$/\r/' job.sh; } >dos.sh
	described "$facts" dos.sh
	printf '#PBS -l nodes=2,\\\n#PBS walltime=60 \\\n#PBS -N joined\n' >long.sh
	described 'time=1m|name=joined' long.sh
}

@test "PBS: cores and nodes" {
	directives_give '#PBS -l' <<-'E'
		nodes=2:ppn=8|select=2:ncpus=8:mpiprocs=8|place=scatter
		nodes=3:ppn=all|select=3:ncpus=1:mpiprocs=1|place=scatter:excl
		nodes=1:fast:ppn=4:ib:gpus=1|select=1:ncpus=4:ngpus=1:mpiprocs=4:ib=true
		nodes=n1:ppn=8+n2.example.org|select=1:ncpus=8:mpiprocs=8:host=n1+1:ncpus=1:mpiprocs=1:host=n2
		nodes=2,ncpus=8|select=2:ncpus=4:mpiprocs=4
		nodes=2 -l place=excl|place=scatter:excl
		procs=12|select=12:ncpus=1:mpiprocs=1|place=free
		ncpus=8,ngpus=1|select=1:ncpus=8:ngpus=1
		select=2:mem=4gb:mpiprocs=8:ncpus=8|select=2:ncpus=8:mem=4gb:mpiprocs=8|place=free
		select=3:ncpus=4:ompthreads=4|select=3:ncpus=4:mpiprocs=1:ompthreads=4
		select=2:mpiprocs=8|total-cores=2
		select=1:host=n1:model=x+ngpus=1|select=1:ncpus=1:mpiprocs=1:host=n1+1:ncpus=1:ngpus=1:mpiprocs=1
		select=2,place=vscatter:exclhost|place=scatter:excl
		mppwidth=10,mppnppn=4,mppdepth=2|processes=10|per-machine=4|total-cores=20
		storage=gdata/a1+scratch/a1,switch=s1|select=1:switch=s1
	E
}

@test "PBS: time and memory" {
	directives_give '#PBS -l' <<-'E'
		walltime=1:30:0|time=1h30m
		walltime=500:00:00|time=20d20h
		walltime=30:00|time=30m
		walltime=90|time=1m30s
		Walltime=90,NCPUS=2|time=1m30s|select=1:ncpus=2
		walltime=2:00:00:00|time=2d
		walltime=10.6|time=11s
		mem=4Gb|select=1:mem=4gb
		mem=4000m|select=1:mem=4000mb
		mem=4000|select=1:mem=4000b
		mem=2mw|select=1:mem=16mb
		select=1:mem=1073741824|select=1:ncpus=1:mem=1gb:mpiprocs=1
		nodes=2:ppn=3,mem=8gb,vmem=16gb|select=2:ncpus=3:mem=4gb:mpiprocs=3
		nodes=1:ppn=4,pmem=1gb|mem-per-core=1gb
		mppwidth=4,mem=2gb|mem-per-core=512mb
	E
}

@test "PBS: other options" {
	mkdir logs
	export HOME=/home/ann
	creel-submit -- true
	creel-submit --array 1-3 -- true
	directives_give '#PBS' <<-'E'
		-J 0-99:3|array=0-99:3
		-t 1,4,7-9%2|array=1,4,7-9%2
		-o 100%.txt|output=@/100%%.txt|error=@/%x.e%j
		-o logs -e new/|output=@/logs/%j.creel.OU|error=@/new/%j.creel.ER
		-o out -e err -joe|output=@/out|error=
		-o out -e err -j eo|output=@/err|error=
		-o $HOME/run.$PBS_JOBID -e ${PBS_JOBNAME}.err|output=/home/ann/run.%j.creel|error=@/%x.err
		-o localhost:/o.^array_index^\n-J 1-2|output=/o.%a|error=@/%x.e%j.%a
		-k oe -o out|output=/home/ann/%x.o%j
		-k doe -o out|output=@/out
		-d logs|directory=@/logs
		-q short@server -r y|queue=short|rerun=true
		-a 203105060708.09|begin=2031-05-06T07:08:09
		-A lab -P p -m ea -M a@example.org|account=lab|project=p|mail=ae|mail_to=a@example.org
		-W depend=afterok:1.creel:2[].creel,after:2[3].creel,afteranyarray:2[]|after=ok:1,ok:2,start:2.3,any:2,start:2
		-W x=nmatchpolicy:exactnode -c n -m n -A a -P p -S /bin/sh|name=job.sh
	E
}

@test "PBS: what is not honoured is refused by name" {
	directives_refused '#PBS' <<-'E'
		-N|job.sh:2: #PBS -N: a value is missing
		–N a|typographic dash
		-N a b|'b' is not an option
		-N "a|quote is not closed
		-l nodes=$N|'$N' is neither
		-q <queue>|<queue>
		-l walltime=2h|[[[D:]H:]M:]S
		-l walltime=1-00:00:00|[[[D:]H:]M:]S
		-l mem=lots|not a size
		-l nodes=2,select=2|cannot go with nodes=
		-l select=2:ncpus=2,ncpus=8|does not add up
		-l select=1:mem=1gb,mem=2gb|say how much
		-l pcput=4:00:00|-l pcput
		-l jobfs=10GB|'jobfs'
		-l nodes=1:m128gb|'m128gb'
		-W stagein=a@b:c|-W stagein
		-W depend=before:1|depend=before
		-W depend=afterok:|names no job
		-W group_list=no-such-group|group_list
		-o elsewhere.example.org:/tmp/x|another host
		-o $NOT_SET/x|$NOT_SET is not set
		-a 02300000|day that the month lacks
		-X|#PBS -X
	E
}

@test "Slurm: the common lines have Slurm's meaning" {
	creel-submit --array 1-3 -- true
	directives_give '#SBATCH' <<-'E'
		-c 4 --ntasks=1 --mem=2000|select=1:ncpus=4:mem=2000mb
		--nodes=2 --ntasks-per-node=4\n--cpus-per-task 2|nodes=2|processes=8|total-cores=16
		-n 12 --mem-per-cpu=1G|processes=12|mem-per-core=1gb
		--mem=0|place=scatter:excl
		--gres=gpu:a100:2|select=1:ngpus=2:gpu_type=a100
		-N 2 --gpus=4 -C ib|select=2:ngpus=2:ib=true
		-n 2 --gpus-per-task=1|select=1:ngpus=2
		-w n2|select=1:host=n2
		--nodelist=n[2-4] -n 6|nodes=3|processes=6
		-t 90|time=1h30m
		--time=5:30|time=5m30s
		--time=1-2|time=1d2h
		--time=1-2:03|time=1d2h3m
		-p short -J demo --qos debug -H|queue=short|name=demo|hold=true
		-o %x-%j.out -e %A_%a.err\n--array=0-9%2|output=%x-%j_%a.out|error=%j_%a.err|array=0-9%2
		-d afterok:1_2:1,afterany:1|after=ok:1.2,ok:1,any:1
		-t 10 --signal=B:USR1@90|warn=USR1@1m30s
	E
	directives_refused '#SBATCH' <<-'E'
		--reservation=r|job.sh:2: #SBATCH --reservation
		--gres=fpga:1|fpga
		-d singleton|singleton
		-N 2 --gpus=3|do not divide
		--time=2h|not minutes
		-o %s|%s
	E
}

@test "a script for two systems must say which" {
	printf '#PBS -N pbs\n#SBATCH -J slurm\n' >job.sh
	refused --directives creel-submit job.sh
	described name=slurm --directives slurm job.sh
	qsub job.sh
	equal "$(field 1 name)" pbs
}

@test "a Slurm script finds its variables" {
	cluster
	printf '%s\n' '#SBATCH -J s -N 2 -n 4 -c 2 -a 5 -o out.%2a --export=A=1' \
		'echo $SLURM_JOB_ID $SLURM_ARRAY_TASK_ID $SLURM_JOB_NODELIST $SLURM_NTASKS' \
		'echo $SLURM_CPUS_PER_TASK $SLURM_SUBMIT_DIR $A ${B-unset}' | B=2 creel-submit --wait
	equal "$(<out.05)" "1_5 5 n[1-2] 4"$'\n'"2 $PWD 1 unset"
	equal "$(field 1_5 id)" 1.5
}

@test "a Slurm script is warned of just the variables that will be empty" {
	cluster
	printf '%s\n' '#SBATCH --ntasks-per-node 2 -c 1 -a 2,5 -o %a' 'env' >job.sh
	creel-submit --wait job.sh
	equal "$(grep '_MIN=\|_MAX=\|_PER_NODE=' 5 | sort | cut -d= -f2 | xargs)" "5 2 2"
	sed -n 's/^\(SLURM_[^=]*\)=.*/echo $\1/p' 5 >>job.sh
	echo 'echo $SLURM_JOBID ${SLURM_PROCID} ${SLURM_NODEID:-0} $SLURM_JOBID' >>job.sh
	run -0 creel-submit job.sh
	contains "$output" "warning: SLURM_JOBID,SLURM_PROCID will be empty"
}

@test "likely slips in a directive get a warning that names the cause" {
	mkdir logs
	while IFS='|' read -r line warning; do
		printf '%s\ntrue\n' "$line" >job.sh
		run -0 creel-submit job.sh
		contains "$output" "$warning"
	done <<-'E'
		#sbatch --time=10|job.sh:1: this is a comment: a directive starts with #SBATCH
		 #!/bin/bash|its #! line is a comment
		#Pbs -l walltime=9|starts with #PBS
		#CREEL -o logs/|logs/ is a directory
		#CREEL -e ~/x.err|only a shell expands
		#CREEL -o new/%j.out|no directory new/: make it
	E
}
