# What the units in conf rely on.
# shellcheck disable=SC2016 # the job's shell expands them
load helpers
load noded
load sandbox

teardown() {
	common_teardown
	[ ! -d "${group-}" ] || eventually find "$group" -depth -type d -delete
}

@test "jobs' cgroups are beneath the one that CREEL_CGROUP names" {
	own=$(sed -n 's/^0:://p' /proc/self/cgroup)
	mount=$(findmnt -n -t cgroup2 -o TARGET | grep -m1 -xE '/sys/fs/cgroup(/unified)?') &&
		[ -w "$mount$own" ] || skip 'no cgroup v2 that this user may write to'
	group=$(mktemp -d -p "$mount${own%/}")
	site 1
	CREEL_CGROUP=${group#"$mount"} daemon n1
	shell 'sed -n "s/^0:://p" /proc/self/cgroup' --wait
	contains "$mount$(<creel-1.out)" "$group/creel-job."
}

# The sandbox's shell is process 1 there.
shuts_down() {
	site 1 && daemon n1
	creel-submit -- sh -c 'trap "echo saved >saved; exit" TERM; trap ": >alive" USR1
		echo $PPID >shepherd; while :; do sleep 100 & wait; done'
	eventually test -s shepherd
	env kill -TERM "$(<shepherd)"
	eventually grep -q '^ShdPnd:.0*$' "/proc/$(<shepherd)/status"
	creel-alter 1 --signal USR1
	eventually test -e alive
	kill -TERM "$(<shepherd)"
	equal "$(outcome 1)" 'lost 125'
	equal "$(field 1 reason)" 'n1 was shut down'
	[ -s saved ]
}

@test "TERM to a shepherd from init, and no other, ends its job as lost" {
	need_sandbox
	sandboxed shuts_down
}
