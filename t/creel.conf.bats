#!/usr/bin/env bats
# creel.conf as people really save it.

load helpers

setup() {
	common_setup
	unset CREEL_SPOOL
}

@test "line ends, a byte-order mark, tabs and letter case make no difference" {
	for text in '# ours\nspool = "/no/such"' '# ours\r\nspool = "/no/such"\r\n' \
		'# ours\rspool = "/no/such"\r' '\xef\xbb\xbf\n\tSPOOL\t=/no/such # ours\n'; do
		printf '%b' "$text" >"$CREEL_CONF"
		run -1 creel-stat
		contains "$output" 'there is no spool at /no/such;'
	done
}

@test "what cannot be read is refused with its line and cause" {
	while IFS='|' read -r text cause; do
		printf '# ours\n%b\n' "$text" >"$CREEL_CONF"
		run -1 creel-stat
		contains "$output" "creel.conf:2: $cause"
	done <<-'END'
		spool\xc2\xa0= "/a"|the line holds a no-break space
		spool: /a|no such option 'spool:'; write spool = "VALUE"
		spol = "/a"|no such key 'spol'; did you mean 'spool'?
		spool = "~/a"|spool: '~/a' is not a path that starts with /
	END
}
