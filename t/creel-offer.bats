# shellcheck disable=SC2030,SC2031 # each test reads an offer of its own
load helpers
load describe

# Job 1 starts on n1 alone, and then n2 falls idle. The test runs each pass itself.
offered() {
	cluster --nodes 2 --cores 1 --no-sched
	creel-conf set scheduler.offer_timeout "$1"
	creel-nodes --drain n2
	gated a --nodes 1-2 --offers ask
	creel-sched
	eventually test -e a.up
	run -3 creel-offer --job 1 wait --timeout 0
	creel-nodes --resume n2
	creel-sched
	IFS=$'\t' read -r offer kind nodes left < <(creel-offer --job 1 wait)
}

@test "growth is offered and accepted, and then the node is asked back" {
	offered 1h
	equal "$kind $nodes" 'grow n2'
	((left > 3000 && left <= 3600))
	equal "$(field 1 offer)" 'grow n2'
	equal "$(creel-offer --job 1 accept "$offer")" n2
	equal "$(field 1 nodes)" n1,n2
	run -3 creel-offer --job 1 decline "$offer"
	creel-submit -- true
	creel-sched
	read -r offer kind nodes left < <(creel-offer --job 1 wait)
	equal "$kind $nodes" 'shrink n2'
	equal "$(creel-offer --job 1 accept "$offer")" n2
	equal "$(creel-nodes -H -o state n2)" idle
}

@test "a declined offer cannot be taken after all" {
	offered 1h
	run -0 creel-offer --job 1 decline "$offer"
	run -3 creel-offer --job 1 accept "$offer"
	contains "$output" "the offer was declined"
	run -1 creel-offer --job 1 accept 9999
	equal "$(field 1 nodes)" n1
}

@test "a late accept is told why" {
	offered 1h
	gated b
	creel-sched
	run -3 creel-offer --job 1 accept "$offer"
	contains "$output" "the offer was called off: "
	contains "$output" needed
}

@test "waiting ends with the job, and is refused to one that gets no offers" {
	cluster --nodes 2 --cores 1
	gated a
	gated b --nodes 1-2 --offers ask
	eventually test -e a.up -a -e b.up
	run -1 creel-offer --job 1 wait
	contains "$output" "gets no offers"
	run -2 creel-offer --job 2 accept
	creel-offer --job 2 wait 3>&- &
	creel-cancel 2
	status=0
	wait $! || status=$?
	equal "$status" 1
}

@test "the manual's example works" {
	cluster --nodes 2 --cores 1
	creel-nodes --drain n2
	export -f examples displays
	ROOT=$ROOT creel-submit --nodes 1-2 --offers ask -- bash -c 'examples creel-offer.1'
	eventually in_state 1 running
	creel-nodes --resume n2
	eventually grep -qsx n2 creel-1.out
	creel-submit -- true
	eventually sh -c 'creel-log -o event 1 | grep -qx decline'
	equal "$(field 1 nodes)" n1,n2
}
