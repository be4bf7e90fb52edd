load helpers
load describe

@test "creel alone lists the verbs, and each one runs" {
	run -0 creel
	verbs=$(sed -n 's/^  \([a-z-]*\)  .*/\1/p' <<<"$output")
	contains "$verbs" submit
	for verb in $verbs; do
		contains "$(creel "$verb" --version)" "creel-$verb "
	done
	equal "$(creel help stat)" "$(creel-stat --help)"
}

@test "a mistyped verb gets a suggestion" {
	run -2 creel sumbit
	contains "$output" "did you mean 'submit'?"
}

@test "a verb's exit status and messages are its own" {
	creel init
	run -1 creel stat 9
	contains "$output" "creel-stat: there is no job 9"
}

@test "the examples of the everyday commands work" {
	cluster --nodes 2 --cores 1
	printf 'all test:\n\t@echo made $@\n' >Makefile
	unset MAKEFLAGS MAKELEVEL
	contains "$(examples creel.1)" $'1\nid\tname'
	equal "$(examples creel-wait.1)" built
	equal "$(examples creel-log.1)" 'made all'
	run -1 creel-submit --wait --array 5 -- false
	contains "$(examples creel-stat.1)" $'\n4.5\t1\tn'
	creel-submit --name sweep-1 --begin +1h -- true
	examples creel-cancel.1
	in_state 5 cancelled
	examples creel-nodes.1
	contains "$(creel-nodes -H -o reason n1)" 'new disk'
	grep -qx 'creel_node_cores{node="n2"} 1' creel.prom
}
