load helpers
load describe
load pbs

@test "conditions select jobs" {
	echo 'nodes: [{names: n1, cores: 16, mem: 8gb}]' >site.yaml
	creel-init --config site.yaml
	pbs_job -N a -l select=1:ncpus=2:mem=512mb,walltime=9:00:00
	pbs_job -N b -h -A lab -l select=1:ncpus=10:mem=2gb,walltime=100:00:00
	pbs_job -J 1-2 -p -5
	qdel "$(pbs_job -N a)"
	found() { qselect "$@" | sed 's/.creel$//' | xargs; }
	equal "$(found -u "$(id -un)@host" -q batch)" '1 2 3[]'
	equal "$(found -s H)" 2
	equal "$(found -A lab -h u)" 2
	equal "$(found -N a -x)" '1 4'
	equal "$(found -H)" 4
	equal "$(found -JT)" '3[1] 3[2]'
	equal "$(found -l ncpus.gt.2)" 2
	equal "$(found -l mem.lt.1gb,ncpus=2)" 1
	equal "$(found -l walltime.ge.10:00:00)" 2
	equal "$(found -p .lt.0)" '3[]'
	run -170 qselect -q nowhere
	run -2 qselect -l ncpus
	run -2 qselect -s z
}

@test "jobs that are alike but for one wish are told apart" {
	echo 'nodes: [{names: "n[1-2]", cores: 1}]' >site.yaml
	cluster --config site.yaml
	gated wide -N 1-2
	eventually test -e wide.up
	creel-submit -N 1-2 -- true
	for wish in '' '-l cput=60' '-P x' '-A x' '-r y' '-p -1' '-l walltime=60' -h '-W depend=afterok:1'; do
		# shellcheck disable=SC2086 # several words
		pbs_job -r n $wish
	done
	for wish in '-l nodect=2' '-l cput=60' '-P x' '-A x' '-r y' '-p -1' '-l walltime=60' '-h u' '-h s'; do
		# shellcheck disable=SC2086
		qselect $wish
	done >found
	equal "$(cut -d. -f1 found | xargs)" '1 4 5 6 7 8 9 10 11'
}

@test "the manual's example works" {
	creel-init
	pbs_job -l walltime=2:00:00
	pbs_job -l walltime=1:00:00
	examples qselect.1
	equal "$(states)" '1.creel H 2.creel Q'
}
