# creel-internals(7) is the map of the source, so it must not drift from it.
load helpers

PAGE=$ROOT/man/creel-internals.7

@test "every source file that the internals page names exists" {
	named=$(grep -oE '[a-z_/]+\.(c|h|pml)\b' "$PAGE" | sort -u)
	(($(wc -l <<<"$named") > 15))
	for file in $named; do
		find "$ROOT"/{lib,t} -path "*/$file" | grep -q . || { echo "no $file" && false; }
	done
}

@test "it has a row for each type of record, and for each folder of lib" {
	equal "$(sed -n 's/^\.It Ic \([a-z]*\) Ta .*/\1/p' "$PAGE" | sort | xargs)" \
		"$(sed -n 's/^\tRECORD_\([A-Z]*\),.*/\L\1/p' "$ROOT/lib/model/record.h" | sort | xargs)"
	equal "$(sed -n 's/^\.It Pa \([a-z]*\) Ta .*/\1/p' "$PAGE" | xargs)" \
		"$(sed -n 's/^LAYERS = //p' "$ROOT/Makefile")"
	equal "$(sed -n 's/^LAYERS = //p' "$ROOT/Makefile" | xargs -n 1 | sort)" "$(ls "$ROOT/lib")"
}

@test "it names each of a spool's files" {
	cluster --nodes 1
	for _ in {1..12}; do creel-submit --wait -- true; done
	for name in "$CREEL_SPOOL"/*; do
		grep -qE "^\.It Pa ${name##*/}(/|$)" "$PAGE" || { echo "no ${name##*/}" && false; }
	done
}
