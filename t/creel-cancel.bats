load helpers
load sandbox

@test "waiting and running jobs end, with the reason given" {
	cluster --nodes 1 --cores 1
	gated a
	gated b
	eventually test -e a.up
	run -0 creel-cancel --reason 'wrong input' 2 1
	equal "$output" ''
	run -143 creel-wait 1
	equal "$(creel-stat -H -o state,exit,reason 1 2)" \
		$'cancelled\t143\twrong input\ncancelled\t125\twrong input'
}

@test "it goes on past a job that is unknown or has ended" {
	creel-init
	for _ in 1 2 3; do creel-submit -- true; done
	run -1 creel-cancel 9 1
	contains "$output" "there is no job 9"
	run -3 creel-cancel 1 2
	contains "$output" "job 1: it has already finished"
	equal "$(creel-stat -H -o id)" 3
}

@test "nothing is cancelled unless it was asked for" {
	creel-init
	creel-submit --name keep -- true
	run -2 creel-cancel
	run -2 creel-cancel ''
	run -2 creel-cancel 1 x
	run -2 creel-cancel --state ''
	run -2 creel-cancel --request --all
	run -1 creel-cancel --queue ''
	run -0 creel-cancel --name ''
	run -0 creel-cancel --name other 1
	run -0 creel-cancel - </dev/null
	in_state 1 queued
	creel-cancel --all
	in_state 1 cancelled
}

@test "tasks are cancelled by id, many of them in one record" {
	creel-init
	creel-submit --array 1-1000 -- true
	seq -f 1.%g 2 999 | creel-cancel -
	equal "$(creel-stat -H -o id --tasks | xargs)" '1.1 1.1000'
	equal "$(creel-log -H -o event 1 | xargs)" 'submit cancel'
}

@test "--state queued spares the running tasks of an array" {
	cluster --nodes 1 --cores 1
	gated a --array 1-3
	eventually test -e a.up
	creel-cancel --state queued
	equal "$(creel-stat -H -o state --tasks 1 | xargs)" 'running cancelled cancelled'
}

two_users() {
	cp "$BUILD"/bin/qdel /mnt/bin
	creel-init --shared
	as user1 creel-submit -- true
	as user2 creel-submit -- true
	denied "job 1: " as user2 creel-cancel 1
	denied "job 1: " as user2 creel-cancel --user user1
	denied "Unauthorized Request 1.creel" as user2 qdel 1
	denied private as user2 creel-log --output 1
	as user2 creel-cancel --all
	as user2 creel-wait --all
	creel-cancel --all
	equal "$(as user2 creel-stat --all -H -o user,state | xargs)" 'user1 queued user2 cancelled'
}

@test "--all means one's own jobs, even to root, and another's cannot be cancelled" {
	need_sandbox
	sandboxed two_users
}

# The name service is a module of the C library, as a site's LDAP is.
users_from_afar() {
	mount -t tmpfs tmpfs /var/lib/extrausers
	echo far:x:61500:61500::/mnt/work:/bin/sh >/var/lib/extrausers/passwd
	printf '%s\n' far:x:61500: lab:x:61501:far >/var/lib/extrausers/group
	sed -i -E 's/^(passwd|group):.*/\1: files extrausers/' /etc/nsswitch.conf
	printf '#!/bin/sh\nid -Gn >/mnt/work/sender\n' >/mnt/bin/sendmail
	chmod +x /mnt/bin/sendmail
	echo 'sendmail = "/mnt/bin/sendmail"' >>/etc/creel.conf
	creel-init --shared
	printf '#!/bin/sh\n#PBS -u far -W group_list=far -m a\n' >job
	as far creel-submit --hold job 2>warnings
	equal "$(sed '/no cluster is running/d' warnings)" ''
	as user1 creel-submit --hold -- true
	creel-cancel --user far
	equal "$(creel-stat --all -H -o user,state | xargs)" 'far cancelled user1 held'
	eventually grep -qsx 'far lab' sender
	denied "there is no user 'near'" creel-cancel --user near
}

@test "users and groups that are not in /etc/passwd are found" {
	need_sandbox
	sandboxed users_from_afar
}
