# shellcheck disable=SC2016 # single quotes leave variables to the job's shell
load helpers
load hosts
load sandbox
load describe
load mail

setup() {
	common_setup
	site
	export HOME=$BATS_TEST_TMPDIR/home SHELL=/bin/sh
	mkdir "$HOME"
}

@test "a job starts at home, with PBS's variables, and leaves PBS's two files" {
	cluster
	cat >demo.pbs <<-'E'
		#PBS -l nodes=2:ppn=2,walltime=10:00 -A lab
		echo $PWD $PBS_O_WORKDIR $PBS_JOBID $PBS_JOBNAME $PBS_QUEUE $PBS_ENVIRONMENT $PBS_ACCOUNT
		echo $PBS_NP $PBS_NUM_NODES $PBS_NUM_PPN $NCPUS $PBS_WALLTIME ${SECRET-unset}
		cat $PBS_NODEFILE
		echo oops >&2
		exit 3
	E
	SECRET=1 run -3 qsub -W block=true demo.pbs
	equal "$output" 1.creel
	equal "$(xargs <demo.pbs.o1)" \
		"$HOME $PWD 1.creel demo.pbs batch PBS_BATCH lab 4 2 2 2 600 unset n1 n1 n2 n2"
	equal "$(<demo.pbs.e1)" oops
}

@test "the node file has a line for each process" {
	cluster
	while read -r resources expected; do
		echo 'echo $(wc -l <$PBS_NODEFILE) $OMP_NUM_THREADS' |
			qsub -l "$resources" -o out -W block=true
		equal "$resources $(<out)" "$resources $expected"
	done <<-'E'
		select=2:ncpus=4 2 4
		select=2:mpiprocs=8 16 1
		select=3:ncpus=4:mpiprocs=2:ompthreads=2 6 2
		nodes=2:ppn=all 16 8
		procs=12 12 1
		mppwidth=10,mppnppn=4,mppdepth=2 10 2
	E
}

@test "-V and -v pass variables on, but never another job's own" {
	cluster
	echo 'echo "$A|$B|$MSG|$PBS_JOBID|$OMP_NUM_THREADS"' >job
	export A=1 B=2 PBS_JOBID=stale OMP_NUM_THREADS=9
	qsub -W block=true -o some -v "B,MSG='a,b',OMP_NUM_THREADS=3" job
	qsub -W block=true -o all -V job
	creel-submit --wait -o native job
	equal "$(cat some all native)" $'|2|a,b|1.creel|3\n1|2||2.creel|1\n1|2||stale|9'
}

@test "arrays, in both spellings" {
	cluster
	echo 'echo $PBS_JOBID $PBS_ARRAY_ID $PBS_ARRAY_INDEX $PBS_ARRAYID' >job
	equal "$(qsub -J 1-3:2 -j oe -W block=true <job)" "1[].creel"
	equal "$(cat STDIN.o1.*)" $'1[1].creel 1[].creel 1 1\n1[3].creel 1[].creel 3 3'
	mkdir logs
	qsub job -t 0-1 -o logs -e logs -W block=true
	equal "$(<'logs/2[0].creel.OU')" "2[0].creel 2[].creel 0 0"
}

@test "the command line beats the script, and -S, -F, -d and a command work" {
	cluster
	printf '%s\n' '#PBS -N script -l select=2,walltime=60' 'echo "${BASH_VERSION:+bash} $2 $PWD"' >job
	qsub -N line -l nodes=1:ppn=3 -S /bin/bash -F 'a "b c"' -d . -W block=true job
	equal "$(<line.o1)" "bash b c $PWD"
	equal "$(field 1 cores,limit)" $'3\t1m'
	equal "$(qsub -z -W block=true -- /bin/echo direct)" ""
	equal "$(<echo.o2)" direct
}

@test "-F follows a program, keeps every word, and beats the script's own" {
	printf '%s\n' '#PBS -F inner' true >job
	qsub -F word /bin/echo
	qsub -F '//share #1' job
	qsub job
	creel-submit job operand
	equal "$(creel-stat -H -o command)" "/bin/echo word
(script) //share '#1'
(script) inner
(script) operand"
	run -2 qsub -F word -- echo
}

@test "refusals exit with PBS's codes" {
	echo true >job
	run -187 qsub -l colour=red job
	contains "$output" "qsub: Unknown resource"
	run -166 qsub -l walltime=soon job
	run -170 qsub -q workq job
	run -153 qsub -W depend=afterok:9.creel job
	run -1 qsub -l nodes=9 job
	run -1 qsub absent
	run -2 qsub -Y job
	creel-conf set submit.ignore_resources colour,queue,pcput,ngpus
	qsub -q workq -l colour=red,pcput=60,ngpus=9 job
	equal "$(field 1 queue)" batch
}

@test "afterany is not met by a job that was deleted before it ran" {
	qsub -h -- true && qsub -- false
	qsub -W depend=afterany:1 -- true && qsub -W depend=afterany:2 -- true
	creel-submit --after 1 -- true
	equal "$(qstat -f 3 | grep 'depend =')" "    depend = afterany:1.creel"
	qdel 1
	cluster
	run -125 creel-wait 3 4 5
	equal "$(creel-stat -H -o state 3 4 5 | xargs)" "cancelled done done"
}

@test "-I gives a shell in the job" {
	cluster
	run -4 qsub -I -l nodes=2 <<<'echo "$PBS_ENVIRONMENT $PWD $(wc -l <$PBS_NODEFILE)"; exit 4'
	contains "$output" "PBS_INTERACTIVE $HOME 2"
}

@test "mail goes out as asked, and a job's name cannot add a header" {
	sendmail_to "$PWD/mail"
	cluster
	qsub -m a -W block=true -- true
	qsub -m be -M a@example.org,b@example.org -N $'x\nBcc: c@example.org' -W block=true -- true
	eventually mails 2
	equal "$(grep -h ^Subject mail/* | sort)" "Subject: creel job 2 (x_Bcc_ c_example.org) done
Subject: creel job 2 (x_Bcc_ c_example.org) started"
	equal "$(head -qn1 mail/* | uniq)" "-i -- a@example.org b@example.org"
	run -1 grep ^Bcc mail/*
	rm mail/*
	qsub -m e -J 1-4 -W block=true -- true
	run -143 creel-submit --mail abort -t 50ms --wait -- sleep 30
	eventually mails 2
	equal "$(grep -h '^Subject\|^Tasks' mail/* | sort)" "Subject: creel job 3 (true) done
Subject: creel job 4 (sleep) timeout
Tasks:   4"
}

@test "mail gives no CPU time that lacks some of the job's nodes" {
	sendmail_to "$PWD/mail"
	cluster --nodes 2
	creel-submit --mail end --wait -N 2 -- true
	eventually mails 1
	run -1 grep ^CPU mail/*
	creel-submit --mail end --wait -- true
	eventually mails 2
	grep ^CPU mail/*
}

@test "a job that ends with no node to report it gets its mail too" {
	sendmail_to "$PWD/mail"
	qsub -m a -N deleted -- true
	qsub -m a -N orphan -W depend=afterok:1 -- true
	qsub -m e -N sweep -J 1-3 -- true
	qsub -m b -N silent -- true
	qdel 1 '3[1]' '3[2-3]' 4
	creel-sched
	eventually mails 3
	contains "$(cat mail/*)" "Reason:  dependency can never be met"
	cluster --no-sched
	gated g --name stranded --mail abort && creel-sched && eventually test -e g.up
	creel-local stop
	creel-conf set scheduler.node_timeout 0.1s
	creel-conf set scheduler.lost_timeout 0.1s
	eventually after_pass in_state 5 lost
	eventually mails 4
	equal "$(grep -h ^Subject mail/* | cut -d' ' -f5- | sort | xargs)" \
		"(deleted) cancelled (orphan) cancelled (stranded) lost (sweep) cancelled"
}

@test "an interactive job that its submitter gives up on gets its mail" {
	sendmail_to "$PWD/mail"
	qsub -I -m a </dev/null 3>&- &
	eventually in_state 1 queued
	kill $!
	eventually mails 1
	contains "$(cat mail/*)" "Reason:  its submitter gave up waiting"
}

@test "cput counts all processes, and qstat tells which limit ended a job" {
	cluster
	run -137 qsub -l cput=1 -W block=true -- sh -c 'while :; do timeout 0.2 yes >/dev/null; done'
	contains "$output" "used more than its 1s of CPU time"
	qsub -l cput=1 -W block=true -- true
	run -137 qsub -l mem=8mb -W block=true -- sh -c 'x=$(yes | head -c 32m); sleep 60'
	equal "$(qstat -xfF json 1 2 3 | jq -c '[.Jobs[].Exit_status]')" '[-28,0,-27]'
	contains "$(qstat -xf 1)" "Resource_List.cput = 00:00:01"
}

@test "PBS_GPUFILE has a line for each GPU" {
	cluster
	echo 'cat ${PBS_GPUFILE-/dev/null}' >job
	qsub -W block=true -o two -l nodes=1:gpus=2+1:gpus=1 job
	qsub -W block=true -o none job
	equal "$(cat two none | xargs)" "n1-gpu0 n1-gpu1 n2-gpu0"
}

mailing_as_owner() {
	printf '#!/bin/sh\necho "$(id -un) $(id -Gn) $*" >/mnt/work/sent\n' >/mnt/sendmail
	chmod +x /mnt/sendmail
	echo 'sendmail = "/mnt/sendmail"' >>/etc/creel.conf
	echo 'nodes: {names: n1, cores: 1}' >/mnt/site.yaml
	creel-init --shared --config /mnt/site.yaml
	daemon a creel-noded --node n1
	daemon a creel-sched --watch
	as user1 creel-submit --mail end --wait -- true
	eventually test -s sent
	equal "$(<sent)" "user1 user1 crew -i -- user1"
}

@test "a daemon that is root runs sendmail as the job's owner" {
	need_sandbox
	sandboxed mailing_as_owner
}

@test "qalter changes resources, files and the hold" {
	cluster
	id=$(echo 'wc -l <$PBS_NODEFILE; echo oops >&2' | qsub -h -l nodes=1:ppn=2)
	qalter -l nodes=2:ppn=3,walltime=5:00 -N new -o moved -j oe "$id"
	equal "$(field 1 name,limit,state)" $'new\t5m\theld'
	qalter -h n "$id"
	creel-wait 1
	equal "$(<moved)" $'6\noops'
	run -35 qalter -N late "$id"
	run -153 qalter -N nobody 9.creel
	gated g && eventually test -e g.up
	run -167 qalter -l ncpus=2 2
	run -166 qalter -p high 2
}

@test "the manual's examples run" {
	cluster
	examples qsub.1
	equal "$(xargs <STDIN.o1)" "n1 n1 n2 n2"
	examples qalter.1
	equal "$(field 2 name)" longer
}
