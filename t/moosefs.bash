# MooseFS servers for one test file, in a network that has nothing else in it.

# A chunk server refuses a master on 127/8. Root is squashed for clients at the second address.
MOOSEFS_HOST=192.0.2.1 MOOSEFS_SQUASHED=192.0.2.2
export MOOSEFS_HOST MOOSEFS_SQUASHED

moosefs_configure() {
	local common=$'WORKING_USER = root\nWORKING_GROUP = root\nNICE_LEVEL = 0\nDISABLE_OOM_KILLER = 0'
	mkdir master chunk disk
	printf 'MFSM NEW' >master/metadata.mfs
	echo "$PWD/disk" >disks
	cat >exports <<-E
		$MOOSEFS_HOST / rw,alldirs,admin,maproot=0:0
		$MOOSEFS_SQUASHED / rw,alldirs,maproot=65534:65534
	E
	cat >master.cfg <<-E
		$common
		DATA_PATH = $PWD/master
		EXPORTS_FILENAME = $PWD/exports
		TOPOLOGY_FILENAME = /dev/null
	E
	cat >chunk.cfg <<-E
		$common
		DATA_PATH = $PWD/chunk
		HDD_CONF_FILENAME = $PWD/disks
		MASTER_HOST = $MOOSEFS_HOST
		MASTER_RECONNECTION_DELAY = 1
	E
}

moosefs_listening() { ss -Hltn 'sport = :9421' | grep -q .; }

moosefs_serve() {
	ip link set lo up
	ip address add "$MOOSEFS_HOST/32" dev lo
	ip address add "$MOOSEFS_SQUASHED/32" dev lo
	mfsmaster -f -n -c master.cfg &
	eventually moosefs_listening
	mfschunkserver -f -n -c chunk.cfg &
	: >serving
	wait
}

# Leaves MOOSEFS_PID empty where it cannot run.
moosefs_start() {
	local program
	PATH=$PATH:/usr/sbin
	export MOOSEFS_PID=
	for program in mfsmaster mfschunkserver mfsmount ip; do
		command -v $program >/dev/null || return 0
	done
	((EUID == 0)) && [ -c /dev/fuse ] && unshare --net --pid --fork true 2>/dev/null || return 0
	cd "$BATS_FILE_TMPDIR" || return
	moosefs_configure
	unshare --net --pid --kill-child bash -ec \
		"$(declare -f eventually moosefs_listening moosefs_serve); moosefs_serve" >log 2>&1 3>&- &
	MOOSEFS_PID=$!
	disown
	eventually test -e serving
}

moosefs_stop() { [ -z "$MOOSEFS_PID" ] || kill -KILL "$MOOSEFS_PID"; }

moosefs_has_room() { (($(stat -f -c %a "$1") > 0)); }

# moosefs_mount DIRECTORY [OPTIONS]: a client of its own, whose process id is left in $!.
moosefs_mount() {
	mkdir -p "$1"
	mfsmount -f -c /dev/null -H "$MOOSEFS_HOST" -o "mfsnice=0,mfsallowoomkiller${2:+,$2}" "$1" \
		>>/mnt/moosefs.log 2>&1 &
	disown
	eventually grep -q " $1 " /proc/self/mounts
	eventually moosefs_has_room "$1"
}

# With the default of two copies, writes stall in wait for a second chunk server.
moosefs_one_copy() { mfsscadmin "$1" modify -f -C '*' -K '*' -A '*' 2 >/dev/null; }
