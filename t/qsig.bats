load helpers
load pbs

@test "a running job gets the signal, and a waiting one is refused" {
	cluster --nodes 1 --cores 1
	creel-submit -- sh -c 'trap "exit 7" USR1; : >up; while :; do sleep 0.02; done'
	pbs_job
	eventually test -e up
	run -168 qsig 2
	run -2 qsig -s suspend 1
	run -2 qsig -s NOSUCH 1
	qsig -s SIGUSR1 1.creel
	run -7 creel-wait 1
	eventually test -e 2.up
	qsig 2
	run -143 creel-wait 2
}
