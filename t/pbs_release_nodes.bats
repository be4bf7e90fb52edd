load helpers
load pbs

@test "nodes are given back by name, by number or all, but never the first" {
	cluster --nodes 4 --cores 1
	pbs_job -l select=4
	eventually test -e 1.up
	run -1 pbs_release_nodes -j 1 n1
	run -2 pbs_release_nodes -j 1 -a n2
	run -168 pbs_release_nodes -j "$(pbs_job -h)" -a
	run -153 pbs_release_nodes -j 9 -a
	pbs_release_nodes -j 1.creel n3
	equal "$(field 1 nodes)" n1,n2,n4
	PBS_JOBID=1.creel pbs_release_nodes -k 1
	equal "$(field 1 nodes)" n1,n2
	pbs_release_nodes -j 1 -a
	pbs_release_nodes -j 1 -a
	equal "$(creel-nodes -H -o state | xargs)" 'busy idle idle idle'
}
