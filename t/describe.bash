# For tests of how options and directives are read.

# site: a spool with four nodes of eight cores, and no daemons.
site() {
	cat >"$BATS_TEST_TMPDIR/cluster.yaml" <<-'E'
		nodes:
		  - names: n[1-4]
		    cores: 8
		    sockets: 2
		    mem: 32gb
		    gpus: 2
		    labels: {ib: true, switch: s1, gpu_type: a100}
		queues:
		  - name: batch
		  - {name: short, max_time: 1h, default_time: 10m, spmd: multi}
		submit:
		  ignore_resources: [storage, model, fast, qos]
	E
	creel-init --config "$BATS_TEST_TMPDIR/cluster.yaml" >/dev/null
}

# described 'NAME=VALUE|...' ARGUMENT...: checks lines of --dry-run. @ is this directory.
described() {
	local line fact facts
	local -A shown
	while IFS= read -r line && [ -n "$line" ]; do
		[[ $line =~ ^([^:]*):\ *(.*) ]] && shown[${BASH_REMATCH[1]}]=${BASH_REMATCH[2]}
	done < <(creel-submit --dry-run "${@:2}")
	[ -n "${shown[queue]}" ]
	IFS='|' read -ra facts <<<"${1//@\//$PWD/}"
	for fact in "${facts[@]}"; do
		equal "${fact%%=*}=${shown[${fact%%=*}]}" "$fact"
	done
}

# options_give: reads lines of 'OPTION...|NAME=VALUE|...'.
options_give() {
	local options facts
	while IFS='|' read -r options facts; do
		# shellcheck disable=SC2086 # the options are several words
		described "$facts" $options -- true
	done
}

# directives_give PREFIX: likewise, with the options in a script. \n starts another directive.
directives_give() {
	local options facts
	while IFS='|' read -r options facts; do
		echo "$1 $options"
		printf '#!/bin/sh\n%s %s\n' "$1" "${options//\\n/$'\n'$1 }" >job.sh
		described "$facts" job.sh
	done
}

# directives_refused PREFIX: reads lines of 'OPTION...|PART OF THE MESSAGE'.
directives_refused() {
	local options part
	while IFS='|' read -r options part; do
		printf '#!/bin/sh\n%s %s\n' "$1" "$options" >job.sh
		refused "$part" creel-submit job.sh
	done
}

# refused PART COMMAND...: it exits with 1, and its message holds PART.
refused() {
	local message status=0
	message=$("${@:2}" 2>&1) || status=$?
	contains "$message" "$1" && equal "$status" 1
}

# displays PAGE: what is displayed under EXAMPLES.
displays() {
	sed -n '/^\.Sh EXAMPLES/,/^\.Sh [^E]/{s/^\.Dl //p; /^\.Bd/,/^\.Ed/{/^\./!p}}' "$ROOT/man/$1" |
		sed 's/\\e/\\/g; s/\\&//g'
}

# examples PAGE: runs its commands. Among lines with a prompt, the others are output.
examples() {
	displays "$1" | sed -n 's/^\$ //p' >examples.sh
	[ -s examples.sh ] || displays "$1" >examples.sh
	[ -s examples.sh ] && bash -e -o pipefail examples.sh 3>&-
}
