# A shared spool on a real network file system, with a client for each of two hosts.
# shellcheck disable=SC2016 # jobs' shells expand what is in single quotes
load helpers
load hosts
load sandbox
load moosefs

setup_file() { moosefs_start; }
teardown_file() { moosefs_stop; }

setup() {
	[ -n "$MOOSEFS_PID" ] || skip "needs root, /dev/fuse and MooseFS"
	need_sandbox
	common_setup
}

# at HOST COMMAND...
at() { CREEL_SPOOL=/mnt/$1/$SITE/spool "${@:2}"; }

# two_hosts NAME MOUNT_OPTIONS NODE_TIMEOUT LOST_TIMEOUT
two_hosts() {
	SITE=$1
	useradd --system --user-group creel
	moosefs_mount /mnt/server
	moosefs_one_copy /mnt/server
	install -d -o creel -g creel "/mnt/server/$SITE/spool"
	moosefs_mount /mnt/a "$2"
	client_a=$!
	moosefs_mount /mnt/b "$2"
	client_b=$!
	site_yaml a,b "$3" "$4" >/mnt/site.yaml
	for host in a b; do
		at $host creel-init --shared --config /mnt/site.yaml
		at $host daemon $host creel-noded --node $host
	done
	at a daemon a creel-sched --watch
	scheduler=$!
	export CREEL_SPOOL=/mnt/server/$SITE/spool
	eventually node_is a idle
	eventually node_is b idle
	eventually scheduling $scheduler
}

submit_ten() {
	for _ in {1..10}; do
		as "$1" creel-submit -o /dev/null -- sh -c 'echo "$CREEL_JOB_ID" >>"ran.$0"' "$1"
	done
}

# Two users race from two hosts. What ran is judged from what the jobs wrote.
working() {
	two_hosts "$1" "$2" 12s 1h
	at b creel-sched --verbose 2>rival &
	at a submit_ten user1 >ids.user1 &
	at b submit_ten user2 >ids.user2
	wait
	contains "$(<rival)" "process $scheduler on"
	equal "$(sort -n ids.* | xargs)" "$(seq 20 | xargs)"
	at b as user1 creel-wait --timeout 30s --all
	at a as user2 creel-wait --timeout 30s --all
	equal "$(sort -n ran.user1)" "$(<ids.user1)"
	equal "$(sort -n ran.user2)" "$(<ids.user2)"

	at b as user1 creel-submit --nodes 2 -- sh -c 'creel-run -n 2 -- sh -c "echo \$CREEL_NODE"'
	at a creel-wait --timeout 30s 21
	equal "$(sort creel-21.out | xargs)" "a b"
	at a as user1 creel-submit --nodes 2 -- sh -c ': >up; exec sleep 600'
	eventually test -e up
	at b as user1 creel-cancel 22
	eventually in_state 22 cancelled
	equal "$(at a creel-log | cksum)" "$(at b creel-log | cksum)"
	equal "$(</mnt/log)" ""
}

@test "with default options" { sandboxed working plain ""; }

caching() {
	working cached mfsattrcacheto=60,mfsentrycacheto=60,mfsdirentrycacheto=60,mfsnegentrycacheto=60
	creel-conf set node_timeout 3s
	sleep 4 # long enough for a cache that hid a heartbeat to have its node marked down
	equal "$(creel-log | grep -cw down || true)" 0
}

@test "with long caches" { sandboxed caching; }

@test "with locks that bind one host only" { sandboxed working local mfsnobsdlocks,mfsnoposixlocks; }

squashing() {
	working squashed "mfsbind=$MOOSEFS_SQUASHED"
	denied "Permission denied" touch /mnt/a/squashed/by-root
}

@test "with root squashed" { sandboxed squashing; }

start_two_jobs() {
	for status in 3 4; do
		as user1 creel-submit -- sh -c \
			': >"$0.up"; until [ -e go ]; do sleep 0.02; done; : >"$0.over"; exit "$0"' $status
	done
	eventually test -e 3.up -a -e 4.up
}

statuses_are_true() {
	eventually in_state 1 failed
	eventually in_state 2 failed
	equal "$(field 1 exit) $(field 2 exit)" "3 4"
}

hanging_everywhere() {
	two_hosts hung "" 1s 2s
	start_two_jobs
	freeze "$client_a" "$client_b"
	touch go
	eventually test -e 3.over -a -e 4.over
	# Cron's next attempts must leave, not join the wait.
	at a timeout 10 creel-sched --watch
	at a timeout 10 creel-noded --node a
	sleep 2.5 # the outage must outlast both timeouts
	kill -CONT "$client_a" "$client_b"
	statuses_are_true
}

@test "a spool that hangs on every host, past lost_timeout, loses nothing" {
	sandboxed hanging_everywhere
}

hanging_on_one() {
	two_hosts takeover "" 1s 1h
	start_two_jobs
	freeze "$client_a"
	at b daemon b creel-sched --watch
	eventually scheduling $!
	eventually node_is a down
	touch go
	as user2 creel-submit --wait -- true
	kill -CONT "$client_a"
	statuses_are_true
	eventually gone "$scheduler"
	eventually node_is a idle
}

@test "when the scheduler's host hangs, another takes over and its node later returns" {
	sandboxed hanging_on_one
}
