# A whole site inside namespaces of its own: accounts, /etc/creel.conf, an installed creel
# and, if wanted, MooseFS. The machine's own are left alone, and nothing outlives the test.

need_sandbox() {
	((EUID == 0)) || skip "needs root"
	unshare --mount --net --pid --fork true 2>/dev/null || skip "needs namespaces"
}

# sandboxed FUNCTION [ARGUMENT...]: runs it inside, where it has no 'run' and no 'skip'.
sandboxed() {
	local enter=(unshare --net)
	[ -z "${MOOSEFS_PID-}" ] || enter=(nsenter "--net=/proc/$MOOSEFS_PID/ns/net")
	{
		declare -p BUILD ROOT BATS_TEST_TMPDIR
		declare -f
		# shellcheck disable=SC2016 # the inner shell expands them
		echo 'set -eE; trap '\''echo "failed: $BASH_COMMAND"; tail /mnt/log'\'' ERR; furnish; "$@"'
	} >"$BATS_TEST_TMPDIR/inside.sh"
	"${enter[@]}" unshare --mount --pid --kill-child --mount-proc \
		bash "$BATS_TEST_TMPDIR/inside.sh" "$@" 3>&-
}

furnish() {
	mount -t tmpfs -o mode=755 tmpfs /mnt
	mkdir /mnt/bin /mnt/changes /mnt/overlay
	mkdir -m 1777 /mnt/work /mnt/state
	cp "$BUILD"/bin/creel* /mnt/bin
	mount -t overlay -o lowerdir=/etc,upperdir=/mnt/changes,workdir=/mnt/overlay overlay /etc
	ip link set lo up
	unset CREEL_SPOOL CREEL_CONF TMPDIR
	export PATH=/mnt/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=/mnt
	BATS_TEST_TMPDIR=/mnt
	: >/mnt/log
	umask 022
	cd /mnt/work || return
	use_spool /mnt/spool
	echo "crew:x:61000:user1,operator1" >>/etc/group
	echo "desk:x:61009:operator1" >>/etc/group
	local name id=61000
	for name in user1 user2 operator1 manager1; do
		id=$((id + 1))
		echo "$name:x:$id:$id::/mnt/work:/bin/sh" >>/etc/passwd
		echo "$name:x:$id:" >>/etc/group
	done
}

use_spool() { printf 'spool = "%s"\nstate_dir = "/mnt/state"\n' "$1" >/etc/creel.conf; }

# as USER COMMAND...
as() { setpriv --reuid "$1" --regid "$1" --init-groups "${@:2}"; }

# denied WORDS COMMAND...: it must fail, and say those words.
denied() {
	local said
	if said=$("${@:2}" 2>&1); then
		echo "succeeded: ${*:2}" >&2
		return 1
	fi
	contains "$said" "$1"
}
