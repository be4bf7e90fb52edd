# For tests that start, stop and kill node daemons themselves.

# site NODES [CORES [MORE NODE KEYS]]: a spool with a watching scheduler, and no daemon yet.
site() {
	printf 'nodes:\n  - {names: "n[1-%s]", cores: %s, mem: 8gb, %s}\n' "$1" "${2:-1}" "${3:-}" >site.yaml
	printf 'scheduler: {kill_grace: %s}\n' "${GRACE:-300ms}" >>site.yaml
	creel-init --config site.yaml >/dev/null
	creel-sched --watch 2>sched.log 3>&- &
	disown -a
}

node_field() { creel-nodes -H -o "$2" "$1"; }
node_is() { [ "$(node_field "$1" state)" = "$2" ]; }
is_up() { ! node_is "$1" down; }

# daemon NODE...: starts each, and waits until it is up.
daemon() {
	local node
	for node; do
		creel-noded --node "$node" >>"$node.log" 2>&1 3>&- &
		echo $! >"$node.pid"
		disown -a
	done
	for node; do eventually is_up "$node"; done
}

# A zombie counts as gone: a container's first process may never reap it.
gone() { ! grep -qs '^State:.[^Z]' "/proc/$1/status"; }
alive() { ! gone "$1"; }
slay() { kill "-${2:-KILL}" "$1" && eventually gone "$1"; }
stop_daemon() { slay "$(<"$1.pid")" "${2:-KILL}"; }

conf() { printf '%s\n' "$@" >>"$CREEL_CONF"; }

# hook NAME SCRIPT: makes a hook, and names it in creel.conf.
hook() {
	printf '#!/bin/sh\ncd %q || exit\n%s\n' "$PWD" "$2" >"$1"
	chmod +x "$1"
	conf "$1 = \"$PWD/$1\""
}

# shell SCRIPT [SUBMIT OPTION...]: submits it, and prints the id.
shell() { creel-submit "${@:2}" -- sh -c "$1"; }

# held STATUS [SUBMIT OPTION...]: a job that notes each start, its own process and its
# shepherd's, and exits once "go" exists. Returns when it runs.
held() {
	shell "echo \$\$ >>starts; echo \$PPID >shepherd; until [ -e go ]; do sleep 0.02; done; exit $1" "${@:2}"
	eventually test -s shepherd
}

# outcome ID: waits, and prints "STATE STATUS".
outcome() {
	local status=0
	creel-wait --timeout 30s "$1" 2>/dev/null || status=$?
	echo "$(field "$1" state) $status"
}

has_lines() { [ -e "$1" ] && [ "$(wc -l <"$1")" -eq "$2" ]; }
