# verify MODEL [-DNAME...]: searches every state of a Spin model, and prints Spin's report.
# A model that lacks a guard fails at once, and is not worth optimising.
verify() {
	spin "${@:2}" -a "$ROOT/t/model/$1.pml" >/dev/null &&
		cc "-O$(($# == 1))" -w -DSAFETY -DNOFAIR -o pan pan.c &&
		./pan -E -m200000 -w22
}

# holds MODEL: no assertion can fail, and the search was complete.
# shellcheck disable=SC2154 # run sets output
holds() {
	run -0 verify "$@"
	contains "$output" "errors: 0"
	[[ $output != *"too small"* && $output != *"not completed"* ]]
}

# breaks MODEL -DNAME: without that guard, an assertion can fail.
breaks() {
	run verify "$@"
	contains "$output" "assertion violated"
}
