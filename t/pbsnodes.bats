load helpers
load pbs

@test "nodes have PBS's attributes and states, and go offline and back" {
	echo 'nodes: [{names: "n[1-2]", cores: 2, mem: 1gb, labels: {scratch: [x, y]}}]' >site.yaml
	cluster --config site.yaml
	pbs_job -l select=1:ncpus=2
	eventually test -e 1.up
	run -0 pbsnodes -a
	equal "${lines[0]}" n1
	for line in 'state = job-busy' 'jobs = 1.creel/0, 1.creel/1' 'resources_available.mem = 1048576kb' \
		'resources_available.scratch = x,y' 'resources_assigned.ncpus = 2' 'state = free'; do
		contains "$output" $'\n     '"$line"$'\n'
	done
	pbsnodes -av -F json | jq -e '.nodes | .n1.jobs == ["1.creel"] and .n2.resources_available.ncpus == 2'
	equal "$(pbsnodes -Sj n1 | tail -n 1 | xargs)" 'n1 job-busy 1 1 0 1gb/1gb 0/2 0/0 0/0 1'
	equal "$(pbsnodes -l)" ''

	pbsnodes -o -C 'bad fan' n2
	equal "$(pbsnodes -l | xargs)" 'n2 offline bad fan'
	equal "$(pbsnodes -aS | tail -n 1 | xargs)" 'n2 offline -- -- n2 -- 1gb 2 0 0 bad fan'
	pbsnodes -r n2
	equal "$(creel-nodes -H -o state n2)" idle
	run -1 pbsnodes n9
	run -2 pbsnodes -o
}
