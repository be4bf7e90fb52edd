#!/usr/bin/env bats
# A daemon that runs as root, for the users of a shared spool.
# shellcheck disable=SC2016 # the job's shell expands it

load helpers
load noded
load sandbox

setup() { need_sandbox && common_setup; }

# shared_site [WRAPPER...]: the daemon is started with things that no job should inherit.
shared_site() {
	echo 'nodes: [{names: n1, cores: 1}]' >site.yaml
	creel-init --shared --config site.yaml >/dev/null
	creel-sched --watch 2>>/mnt/log &
	SECRET=daemon prlimit --nofile=200: --fsize=9000000: --nproc=77: nice -n 3 \
		choom -n 300 -- "$@" creel-noded --node n1 2>>/mnt/log &
	eventually is_up n1
}

# by USER SCRIPT [SUBMIT OPTION...]: runs it to its end.
by() { as "$1" creel-submit --wait "${@:3}" -- sh -c "$2" >/dev/null; }

runs_as_its_owner() {
	shared_site
	by user1 'grep -E "^(Uid|Gid|Groups|CapPrm)" /proc/self/status | cut -f2-; nice
		cat /proc/self/oom_score_adj; ulimit -n; ulimit -f; echo "<$SECRET>"
		stat -c %U "$TMPDIR"; cat "$CREEL_NODEFILE"; [ "$(ulimit -p)" != 77 ]'
	equal "$(xargs <creel-1.out)" "$(echo 61001{,,,,,,,} 61000 61001 0000000000000000 \
		0 0 1024 unlimited '<>' user1 n1)"
	equal "$(stat -c %U:%G creel-1.out)" user1:user1
	by user2 'stat -c %U "$TMPDIR" "${TMPDIR%/*}"; id -G'
	equal "$(xargs <creel-2.out)" 'user2 user2 61002'
	setpriv --reuid user1 --regid crew --init-groups creel-submit --wait -- id -gn
	equal "$(<creel-3.out)" crew
}

@test "a job has its owner's ids, groups and usual limits, and nothing of the daemon's" {
	sandboxed runs_as_its_owner
}

follows_its_groups() {
	shared_site
	for user in user1 user2 user1; do
		yes 'id -Gn' | head -20 | as $user creel-submit --each-line --wait -o "groups.$user"
	done
	equal "$(sort -u groups.user1), $(sort -u groups.user2)" 'user1 crew, user2'
	sed -i '/^crew:/s/user1,//' /etc/group
	# shellcheck disable=SC2317 # eventually calls it
	left() { by user1 'id -Gn >now' -o /dev/null && [ "$(<now)" = user1 ]; }
	eventually left
}

@test "jobs in quick succession each have their own owner's groups, and soon lose one that is left" {
	sandboxed follows_its_groups
}

has_its_own_keyring() {
	shared_site keyctl session -
	by user1 'keyctl add user ticket secret @s'
	by user2 'keyctl list @s'
	equal "$(<creel-2.out)" 'keyring is empty'
}

@test "a job shares no kernel keyring with the daemon, or with another job" {
	keyctl session - true 2>/dev/null || skip 'needs keyctl and kernel keyrings'
	sandboxed has_its_own_keyring
}

opens_as_its_owner() {
	shared_site
	echo mine >private
	as user1 creel-submit --hold -o out -- true
	as user1 ln -s private out
	as user1 creel-alter --release 1
	equal "$(outcome 1)" 'failed 125'
	contains "$(field 1 reason)" 'Permission denied'
	mkdir kept && touch kept/this
	by user1 'cd "${TMPDIR%/*}"; rmdir tmp; ln -s /mnt/work/kept tmp'
	by user1 'cd "${TMPDIR%/*}"; ln -sf /mnt/work/private nodes; ln -s /mnt/work/kept script'
	by user1 'cat "$CREEL_NODEFILE"'
	equal "$(cat private creel-4.out | xargs) $(ls kept)" 'mine n1 this'
}

@test "a user's links lead the daemon to no file that the user cannot write" {
	sandboxed opens_as_its_owner
}

refuses_strange_bodies() {
	shared_site
	as user1 creel-submit --hold -- touch ran
	chown user2 /mnt/spool/bodies/*/*
	chmod 644 /mnt/spool/bodies/*/*
	as user2 creel-submit --hold -- touch ran
	creel-alter --release 1
	equal "$(outcome 1)" 'failed 125'
	contains "$(field 1 reason)" "not a plain file of the job's owner"
	sed -i /^user2/d /etc/passwd
	creel-alter --release 2
	equal "$(outcome 2)" 'failed 125'
	contains "$(field 2 reason)" 'user 61002 has no account'
	[ ! -e ran ]
}

@test "a job does not run from another's file, nor for a user who has no account" {
	sandboxed refuses_strange_bodies
}

hooks_run_as_root() {
	printf '#!/bin/sh\necho "$(id -u) $(id -ru) $CREEL_JOB_UID" >>/mnt/work/hooks\n' >/mnt/hook
	chmod 700 /mnt/hook
	printf '%s = "/mnt/hook"\n' health_check prologue epilogue >>/etc/creel.conf
	shared_site
	by user2 '! kill -0 $PPID'
	equal "$(xargs <hooks)" '0 0 0 0 61002 0 0 61002'
	equal "$(find /mnt/spool -user root ! -name cluster.yaml)" ''
	equal "$(stat -c %U "$(find /mnt/state -name runs.n1)")" root
}

@test "hooks and shepherds are root's, and all that is written to the spool is its account's" {
	sandboxed hooks_run_as_root
}
