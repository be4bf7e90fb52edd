#!/bin/bash
# usage: candidates.sh COMMAND [WORD...] PARTIAL
# Prints what may stand where PARTIAL does, as lines of a word, a tab and a description.
# All of it comes from the command's --help and from the spool. With nothing printed,
# the shell offers files.
set -u
exec 2>/dev/null </dev/null

program=$1 partial=${*: -1} typed=("${@:2:$#-2}")
beside=${program%"${program##*/}"}

# read_help: turns --help into lines of KIND, WORD, ARGUMENT and DESCRIPTION, between tabs.
read_help() {
	"$program" --help | awk -v name="${program##*/}" -v OFS='\t' '
	function flush(argument, description, option) {
		for (option in pending)
			print "option", option, argument, description
		split("", pending)
	}
	function scan(text, description, usage, words, count, i, word, awaited) {
		count = split(text, words, " ")
		for (i = 1; i <= count; i++) {
			word = words[i]
			gsub(/^\[+|[],.:]+$/, "", word)
			if (word ~ /^(-[A-Za-z0-9]|--[a-z][-a-z]*)$/) {
				if (words[i - 1] !~ /,$/)
					flush("", description)
				pending[word]
				awaited = words[i] !~ /]$/
				continue
			}
			if (awaited && word ~ (usage ? "^[A-Za-z]" : "^[A-Z]|.[|]."))
				flush(word, description)
			else if (usage && word ~ /^[A-Za-z]+$/ && word != name)
				print word ~ /^[a-z]/ ? "verb" : "operand", word
			flush("", description)
			awaited = 0
		}
		flush("", description)
	}
	sub(/^Fields:/, "") || fields {
		fields = NF
		for (i = 1; i <= NF; i++)
			print "field", $i
		next
	}
	{
		indented = sub(/^(usage:)? +/, "")
		last = split($0, column, /  +/)
		if ($1 == name)
			scan(column[1], "", 1)
		else if (name == "creel" && indented)
			print "verb", $1, "", column[2]
		else if (!indented)
			scan($0)
		else
			for (c = 1; c <= last && column[c] ~ /^-/; c++)
				scan(column[c], column[last] ~ /^-/ ? "" : column[last])
	}'
}

# words_of KIND: each once, with its description if it has one.
words_of() {
	awk -F '\t' -v kind="$1" '$1 == kind && text[$2] == "" { text[$2] = $4 }
		END { for (word in text) print word "\t" text[word] }' <<<"$help"
}

# argument_of OPTION: its placeholder, such as ID, if it takes one.
argument_of() {
	awk -F '\t' -v option="$1" '$1 == "option" && $2 == option && $3 != "" { print $3; exit }' <<<"$help"
}

values_of() {
	case $1 in
	ID) "${beside}creel-stat" -H -o id,name --user "$(id -u)" ;;
	NODE) "${beside}creel-nodes" -H -o name,state ;;
	QUEUE) "${beside}creel-conf" get queues | tr , '\n' ;;
	STATE) printf '%s\n' queued held running releasing 'done' failed cancelled timeout lost ;;
	USER) compgen -u ;;
	FIELD) words_of field ;;
	[[:lower:]]*) tr '|' '\n' <<<"$1" ;;
	esac
}

if [[ ${program##*/} == creel && ${typed[0]-help} != help ]]; then
	program+=-${typed[0]} typed=("${typed[@]:1}")
fi
[[ " ${typed[*]} " != *" -- "* ]] || exit 0
help=$(read_help)
argument=$(argument_of "${typed[*]: -1}")

if [[ $argument ]]; then
	values_of "$argument"
elif [[ $partial == -* ]]; then
	words_of option
	printf '%s\n' --help --version
else
	words_of verb | awk -v typed=" ${typed[*]} " '
		index(typed, " " $1 " ") { chosen = 1 } { all = all $0 "\n" }
		END { if (!chosen) printf "%s", all }'
	words_of operand | while read -r operand; do values_of "$operand"; done
fi
