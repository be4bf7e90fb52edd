# A spool shared among real accounts. Each test is a function that runs in a sandbox.
# shellcheck disable=SC2016 # jobs' shells expand what is in single quotes
load helpers
load hosts
load sandbox

setup() {
	need_sandbox
	common_setup
}

shared_site() {
	cat >/mnt/site.yaml <<-E
		nodes: {names: "n[1-2]", cores: 1}
		roles: {operators: group:desk, managers: manager1}
	E
	creel-init --shared --config /mnt/site.yaml
}

shared_cluster() {
	shared_site
	DAEMON_ONLY=1 daemon a creel-noded --node n1 7</etc/shadow
	daemon a creel-noded --node n2
	daemon a setpriv --reuid creel --regid creel --clear-groups creel-sched --watch
	eventually node_is n1 idle
	eventually node_is n2 idle
}

setting_up() {
	denied "only root" as user1 creel-init --shared
	rm /etc/creel.conf
	denied "first say where it goes" creel-init --shared
	use_spool /mnt/spool
	shared_site
	equal "$(stat -c '%U %A' /mnt/bin/creel-append /mnt/spool | xargs)" \
		"creel -r-sr-xr-x creel drwxr-xr-x"
	# On a second host the account is missing, and must get the same number.
	uid=$(id -u creel)
	sed -i /^creel:/d /etc/{passwd,group,shadow,gshadow}
	useradd --system --uid $((uid - 50)) --no-log-init other
	creel-init --shared
	equal "$(id -u creel)" "$uid"
	denied "is a shared spool" as user1 creel-local start
	denied "is a shared spool" creel-local stop
	creel-sched
	contains "$(as user1 creel-check)" "only root can see whether a scheduler"
	denied "run this as root" as user1 creel-sched
	as user1 creel-sched --dry-run
	denied "root" creel-submit -- true
	creel-conf set allow_root true
	creel-submit -- true
}

@test "creel-init --shared makes the account and helper, and root's jobs need allowing" {
	sandboxed setting_up
}

running_as_owner() {
	shared_cluster
	as user1 creel-submit --wait --nodes 2 -o out -- sh -c \
		'id -un; id -Gn; echo "${DAEMON_ONLY-clean}"; ls /proc/$$/fd; grep CapEff /proc/$$/status'
	equal "$(xargs <out)" "user1 user1 crew clean 0 1 2 CapEff: 0000000000000000"
	equal "$(stat -c %U out)" user1
	echo precious >/mnt/roots
	as user1 ln -s /mnt/roots link
	as user1 creel-submit -o link -- echo overwritten
	eventually in_state 2 failed
	contains "$(field 2 reason)" "Permission denied"
	equal "$(</mnt/roots)" precious
}

@test "a job runs as its owner, with nothing of the daemon's and no way through a symlink" {
	sandboxed running_as_owner
}

keeping_apart() {
	shared_cluster
	as user1 mkdir -m 700 own
	cd own || return
	cat >job <<-'E'
		#!/bin/sh
		# secret-script
		creel-run -- sh -c 'echo "$HIDDEN-output"; : >up; until [ -e go ]; do sleep 0.02; done'
	E
	HIDDEN=secret-value as user1 creel-submit --nodes 1-2 --offers ask job
	eventually test -e up
	cd ..
	grep -rqs -D skip secret- /mnt/spool
	equal "$(as user2 grep -rls -D skip secret- /mnt/spool /mnt/state /tmp/creel* || true)" ""
	equal "$(as creel grep -rls -D skip secret- /mnt/spool /mnt/state || true)" ""
	denied "another user" as user2 creel-cancel 1
	denied "another user" as user2 creel-alter 1 --signal KILL
	denied "another user" as user2 creel-alter 1 --name mine
	denied "another user" as user2 creel-resize --job 1 --shrink 1 --no-wait
	denied "another user" as user2 creel-run --job 1 -- touch intruded
	# The journal's rules refuse it too, not only the commands.
	(cd /mnt/spool && as user2 creel-append <<<"cancel job=1")
	contains "$(creel-log | tail -n 1)" "another user"
	equal "$(field 1 state,name,nodes | xargs)" "running job n1,n2"
	equal "$(as user2 find /mnt/spool -name bodies -prune -o -writable -print -o ! -readable -prune)" ""
	touch own/go
	as user2 creel-wait 1
}

@test "a user can neither read nor change another's job" { sandboxed keeping_apart; }

answering_offers() {
	shared_cluster
	as user2 creel-submit -- sh -c 'until [ -e free ]; do sleep 0.02; done'
	as user1 creel-submit --nodes 1-2 --offers ask -- sleep 600
	eventually in_state 2 running
	touch free
	read -r offer _ < <(as user1 creel-offer --job 2 wait --timeout 30s)
	denied "another user" as user2 creel-offer --job 2 decline "$offer"
	denied "another user" as user2 creel-offer --job 2 accept "$offer"
	as user1 creel-offer --job 2 accept "$offer"
}

@test "only its owner answers for a job" { sandboxed answering_offers; }

playing_roles() {
	shared_site
	as user1 creel-submit -- true
	equal "$(as user1 creel-conf get roles.operators)" group:desk
	denied "only operators and managers" as user1 creel-conf set only_explicit_psets true
	denied "only an operator" as user1 creel-nodes --drain n1
	as operator1 creel-conf set only_explicit_psets true
	equal "$(as user1 creel-conf get -H -o value,origin,by only_explicit_psets | xargs)" \
		"true set operator1"
	as operator1 creel-nodes --drain n1
	as operator1 creel-cancel 1
	in_state 1 cancelled

	sed 's/1-2/1-3/' /mnt/site.yaml >more.yaml
	denied "only managers" as operator1 creel-conf set roles.managers operator1
	denied "only a manager may load" as operator1 creel-conf load more.yaml
	equal "$(creel-nodes -H -o name | xargs)" "n1 n2"
	as manager1 creel-conf load more.yaml
	creel-sched
	equal "$(creel-nodes -H -o name | xargs)" "n1 n2 n3"
	as manager1 creel-conf set roles.operators user2
	denied "only operators" as operator1 creel-conf set do_not_span_psets true
	as user2 creel-conf set do_not_span_psets true
}

@test "operators set and drain, and only managers change roles and nodes" {
	sandboxed playing_roles
}

filling_up() {
	shared_site
	creel-conf set max_waiting 2
	as user1 creel-submit -- true
	as user1 creel-submit -- true
	denied "max_waiting" as user1 creel-submit -- true
	as user2 creel-submit -- true
	printf 'cancel job=3 reason=%070000d\n' 0 >large
	(cd /mnt/spool && denied "larger than the limit" as user2 creel-append </mnt/work/large)
	equal "$(creel-stat -H -o user | xargs)" "user1 user1 user2"
}

@test "one user cannot fill the spool" { sandboxed filling_up; }
