#compdef -P creel(|-*)

local -a typed=("${(@Q)words[1,CURRENT-1]}") lines
if compset -P 1 '--*='; then
	typed+=("${IPREFIX%=}")
fi
compset -P '*,'
lines=(${(f)"$("${functions_source[_creel]:A:h}/candidates.sh" "${typed[@]}" "$PREFIX")"})
lines=(${${lines%$'\t'}/$'\t'/:})
_describe "${typed[1]:t}" lines || _files
