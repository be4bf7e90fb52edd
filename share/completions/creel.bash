# bash completion for creel's commands, each of which has a link to this file.

_creel() {
	local file word typed=() partial=${COMP_WORDS[COMP_CWORD]#=} list
	file=$(realpath "${BASH_SOURCE[0]}")
	# bash makes three words of --option=value.
	for word in "${COMP_WORDS[@]:0:COMP_CWORD}"; do
		[[ $word == = ]] || typed+=("$word")
	done
	list=${partial%"${partial##*,}"}
	COMPREPLY=()
	while read -r word _; do
		[[ $list$word != "$partial"* ]] || COMPREPLY+=("$list$word")
	done < <("${file%/*}/candidates.sh" "${typed[@]}" "$partial")
}

# Loaded through a link, it serves the command of that name; by hand, creel's own.
if [[ ${BASH_SOURCE[0]} == *.bash ]]; then
	# shellcheck disable=SC2046 # one word for each command
	complete -o default -F _creel $(compgen -c creel)
else
	complete -o default -F _creel "${BASH_SOURCE[0]##*/}"
fi
