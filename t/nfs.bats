# The calls that keep NFS's caches from misleading a job. No NFS is mounted here.
load helpers
load noded

traced() { strace -f -o "$1" -e trace=%file "${@:2}"; }

# refreshed TRACE PATH
refreshed() { grep -qF "statx(AT_FDCWD, \"$2\", AT_STATX_FORCE_SYNC" "$1"; }

@test "a node asks anew about the way to a job's directory and output" {
	site 1
	traced node.trace creel-noded --node n1 3>&- &
	disown -a
	mkdir run logs
	creel-submit --wait --chdir run -o "$PWD/logs/out" -- true
	sed '/chdir(".*run")/q' node.trace >before-chdir
	refreshed before-chdir "$PWD"
	refreshed before-chdir "$PWD/run"
	refreshed node.trace "$PWD/logs"
}

@test "a submit leaves no memory of its output's absence, and a wait drops any" {
	site 1 && daemon n1
	traced submit.trace creel-submit -o run.log -- true
	run -1 grep 'stat.*run\.log' submit.trace
	traced wait.trace creel-wait 1
	refreshed wait.trace .
}
