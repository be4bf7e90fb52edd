load helpers

some_jobs() {
	printf '%s\n' 'nodes: [{names: "n[1-2]", cores: 2}]' 'queues: [{name: batch}, {name: debug}]' >cluster.yaml
	cluster --config cluster.yaml
	creel-submit -N 2 -c 2 -t 1h --name '<b>&"' -- sleep 0.3
	creel-submit -q debug --array 1-3 -- false
	creel-submit --hold -- true
	run -1 creel-wait 1 2
}

@test "use is reported by user, queue and period" {
	some_jobs
	equal "$(creel-acct -H -o user,jobs,failed)" "$(id -un)"$'\t4\t3'
	equal "$(creel-acct -H --by queue -o queue,jobs | xargs)" "batch 1 debug 3"
	equal "$(creel-acct -H -q debug -o jobs)" 3
	equal "$(creel-acct --by account,day --by queue)" "$(creel-acct --by queue)"
	equal "$(creel-acct -H --by day -o period | tail -1)" "$(date -d "$(field 2 ended)" +%F)"
	equal "$(creel-acct -H --since yesterday -o jobs) $(creel-acct -H --since 2020-01 -o jobs)" "4 4"
	creel-wait "$(qsub -A physics -- true)"
	equal "$(creel-acct -H -q batch --by account -o account,jobs)" $'\t1\nphysics\t1'
	equal "$(creel-acct -H --until 1h)$(creel-acct -H --user 54321)" ""
	creel-acct --json -q batch | jq -e '.[0] | .core_hours * 3600 >= 4 * 0.3 and .share == 1'
}

@test "a job is divided among the periods that it ran in" {
	local midnight
	cluster --nodes 1 --cores 1
	gated long
	eventually test -e long.up
	# In this zone, midnight comes within two seconds.
	midnight=$((EPOCHSECONDS + 2))
	TZ=TEST+$(date -u -d @$midnight +%T)
	export TZ
	until ((EPOCHSECONDS >= midnight)); do sleep 0.1; done
	touch long.go
	creel-wait 1
	equal "$(creel-acct -H --by day -o jobs | xargs)" "1 0"
	creel-acct --json --by day | jq -e --argjson all "$(creel-acct -H -o core_hours)" \
		'map(.core_hours) | add - $all | fabs < 0.00001'
}

@test "the SWF export replays in creel-sim" {
	some_jobs
	creel-acct --swf >trace
	contains "$(<trace)" "; Queue: 2 debug"
	equal "$(awk '!/^;/ { print $5, $9, $11, $15 }' trace | uniq | xargs)" "4 3600 1 1 1 -1 0 2"
	equal "$(creel-sim --config cluster.yaml --json trace | jq .jobs)" 4
}

@test "the timeline is XML with a bar for each job on each node" {
	some_jobs
	creel-acct --svg >timeline.svg
	equal "$(xmllint --xpath 'count(//*[local-name()="title"])' timeline.svg)" 5
	contains "$(xmllint --xpath 'string(//*[local-name()="title"])' timeline.svg)" '1 <b>&", '
}

@test "the timeline shows a node that a job gained and gave up" {
	cluster --nodes 2 --cores 1
	creel-submit --wait -- sh -c 'creel-resize --grow 1 && creel-resize --shrink 1'
	equal "$(creel-acct --svg | grep -o 'of n. from' | xargs)" "of n1 from of n2 from"
}

@test "an empty spool has an empty report, and wrong usage is named" {
	creel-init
	equal "$(creel-acct --json | jq -c .)" "[]"
	contains "$(creel-acct --svg)" "No jobs ran."
	run -2 creel-acct --by mnth
	contains "$output" month
	run -2 creel-acct --swf --json
	run -2 creel-acct --since 7
	run -2 creel-acct --since 1M
	creel-acct --since 30m -q batch,batch
	run -1 creel-acct -q bach
	contains "$output" "did you mean 'batch'?"
	run -2 creel-acct --since yesterdy
	contains "$output" 7d
}
