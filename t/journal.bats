#!/usr/bin/env bats
# What goes into the journal comes back the same.

load helpers

@test "a backslash beside an encoded byte is only a backslash" {
	echo 'nodes: {names: n1, cores: 1}' >cluster.yaml
	creel-init --config cluster.yaml >/dev/null
	for name in 'a \n' 'C:\data 100%' 'a \101' "a \\"; do
		id=$(creel-submit --hold --name "$name" -- true)
		equal "$(creel-stat --json -o name "$id" | jq -r '.. | strings')" "$name"
	done
}
