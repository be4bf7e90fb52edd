load helpers

setup_file() {
	make -s -C "$ROOT" -o all install BUILD="$BUILD" PREFIX="$BATS_FILE_TMPDIR"
}

setup() {
	common_setup
	echo '{nodes: [{names: "n[1-2]", cores: 1}], queues: [{name: long}, {name: short}]}' >../site.yaml
	creel-init --config ../site.yaml
	# shellcheck disable=SC2016 # a name that must stay text
	creel-submit --name '$(touch ran):x' -- true
	creel-submit -- true
}

# offered WORD... PARTIAL: what bash would offer.
offered() {
	# shellcheck disable=SC1090 # the installed link
	source "$BATS_FILE_TMPDIR/share/bash-completion/completions/$1"
	complete -p "$1" >/dev/null
	COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
	_creel
	printf '%s\n' "${COMPREPLY[@]}" | LC_ALL=C sort -u | xargs
}

@test "bash completes verbs, options, their values, job ids and node names" {
	local line expected words
	while IFS='|' read -r line expected; do
		read -ra words <<<"$line"
		equal "$line: $(offered "${words[@]/#_/}")" "$line: $expected"
	done <<-'E'
		creel s|sched sim stat submit
		creel help re|resize
		creel cancel _|1 2
		creel-local _|start status stop
		creel-local start _|
		creel-submit --after-o|--after-ok
		creel-submit --after-ok 1,2|1,2
		creel-submit --order _|block cyclic
		creel-submit -q _|long short
		creel-submit --queue = s|short
		creel-submit -o _|
		creel-submit -- make -|
		creel-stat -o id,el|id,elapsed
		creel-wait --any _|1 2
		creel-nodes --drain _|n1 n2
		creel-resize --release n|n1 n2
		qdel _|1 2 all
		qdel -|--help --version -W -x
		pbsnodes -a -F _|dsv json
		pbsnodes -o _|n1 n2
	E
	[ ! -e ran ]
}

@test "the states offered are the ones that there are" {
	run -2 creel-stat --state x
	equal "$(offered creel-stat --state '')" "$(xargs -n 1 <<<"${lines[0]#*from:}" | sort | xargs)"
}

# typed_in_zsh TEXT...: each line as it stands after a tab, in a real zsh on a terminal.
typed_in_zsh() {
	cat >.zshrc <<-E
		fpath=($BATS_FILE_TMPDIR/share/zsh/site-functions \$fpath)
		autoload compinit && compinit -u -D
		keep() { print -r -- \$BUFFER >>lines; BUFFER=; }
		zle -N keep && bindkey '^K' keep
	E
	# shellcheck disable=SC2016 # zsh expands them
	ZDOTDIR=$PWD zsh -fc 'zmodload zsh/zpty; zpty shell zsh -di
		for text; do zpty -wn shell "$text$(print "\t\C-k")"; done
		zpty -w shell exit; zpty -r shell >/dev/null' zsh "$@" 3>&-
	sed 's/ $//' lines | paste -sd'|'
}

@test "and so does zsh" {
	command -v zsh >/dev/null || skip "needs zsh"
	creel-cancel 2
	touch script.sh
	equal "$(typed_in_zsh 'creel subm' 'creel-stat --wat' 'creel-submit --queue=sh' 'qhold ' \
		'creel nodes n1,n2' 'qsub scr')" \
		'creel submit|creel-stat --watch|creel-submit --queue=short|qhold 1|creel nodes n1,n2|qsub script.sh'
	[ ! -e ran ]
}
