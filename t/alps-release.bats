# Releasing by id, with no spool. "Pitfall" tests are ways in which other clients fail.
# shellcheck disable=SC2154 # run sets stderr

load helpers
load alps

setup() { alps_setup; }

@test "replies are read, and retries follow an injected clock" {
	"$BUILD/t/unit/basil"
	put script "ENGINE* hang"
	"$BUILD/t/unit/release"
}

@test "only RELEASE is sent, until no claim is left, and no spool is made" {
	hold 7
	put claims 2
	run -0 --separate-stderr creel-alps-release -v 7 7
	equal "$output" 7
	contains "$stderr" "reservation 7: attempt 1: 2 claims outstanding"
	contains "$stderr" "attempt 3: no claims left"
	equal "$(cut -d' ' -f2- "$APBASIL_DIR/log" | uniq -c | xargs)" "3 1.4 RELEASE reservation_id=7"
	equal "$(held)" ""
	[ ! -e "$CREEL_SPOOL" ]
}

@test "a second request is made even when the wait exceeds the timeout" {
	hold 7
	put claims 99
	run -1 creel-alps-release --request-timeout 1m --timeout 1ms --wait-time 20ms 7
	contains "$output" "timed out after 0.001s and 2 attempts: 98 claims outstanding"
	equal "$(count RELEASE)" 2
}

@test "a refusal ends one release with ALPS's words, and the others go on" {
	hold 7 8
	put script "RELEASE permanent permission denied"
	run -1 --separate-stderr creel-alps-release --max-requests 1 7 8
	equal "$output" 8
	contains "$stderr" "reservation 7 is not released: permission denied"
	equal "$(count RELEASE)" 2
}

@test "releases run side by side, up to the cap" {
	hold {1..6}
	put script "RELEASE* until go"
	creel-alps-release --max-requests 4 {1..6} >released 3>&- &
	eventually asked RELEASE 4
	equal "$(wc -w <"/proc/$!/task/$!/children")" 4
	put go
	wait $!
	equal "$(sort released | xargs)" "1 2 3 4 5 6"
}

@test "options override creel.conf, a dry run sends nothing, and a terminal shows progress" {
	hold 7
	put claims 1
	echo 'apbasil = "/nowhere"' >>"$CREEL_CONF"
	equal "$(creel-alps-release --dry-run 7)" 7
	equal "$(count RELEASE)" 0
	TERM=xterm run -0 script -qec "creel-alps-release --apbasil apbasil --protocol 1.1 7" /dev/null
	contains "$output" "0/1"
	contains "$(cat "$APBASIL_DIR/log")" "1.1 RELEASE"
}

@test "wrong usage sends nothing" {
	for words in "" 0 x 7x -7 4294967296 "7 --orphans" "--force 7" "--protocol 2.0 7" \
		"--max-requests 0 7" "--timeout 0 7" "--wait-time 0 7" "--jitter -1 7" "--job x"; do
		# shellcheck disable=SC2086 # several words
		run -2 creel-alps-release $words
	done
	run -1 creel-alps-release --apbasil ./absent 7
	contains "$output" "./absent: No such file"
	run -1 creel-alps-release --apbasil absent 7
	contains "$output" "absent: no such program is in PATH"
	equal "$(count RELEASE)" 0
}

@test "pitfall: a hung apbasil is killed, with its children, and asked again" {
	hold 7
	cat >wrapper <<-'EOF'
		#!/bin/sh
		apbasil
		exit
	EOF
	chmod +x wrapper
	put script "RELEASE hang"
	run -0 creel-alps-release -v --apbasil ./wrapper --request-timeout 0.5 7
	contains "$output" "hung, and was killed after 0.5s"
	equal "$(held)" ""
	equal "$(pid_of apbasil)" ""
	put script "RELEASE* hang"
	run -1 creel-alps-release --timeout 50ms 7
	contains "$output" "hung, and was killed after 0.05s"
}

@test "pitfall: the jitter may be zero or one microsecond" {
	put claims 1
	for jitter in 0 0.000001 1us; do
		hold 7
		rm -f "$APBASIL_DIR/claims.7"
		creel-alps-release --jitter $jitter 7
	done
	equal "$(count RELEASE)" 6
}

@test "pitfall: a failure with no message is a failure" {
	hold 7
	put script "RELEASE transient" "RELEASE permanent"
	run -1 creel-alps-release 7
	contains "$output" "FAILURE with no message (class PERMANENT"
	equal "$(count RELEASE)" 2
}

@test "pitfall: units are read or refused, never cut off" {
	put script "RELEASE* hang"
	for span in 20ms 0.02 0:00.02; do
		run -1 creel-alps-release --timeout $span 7
		contains "$output" "timed out after 0.02s"
	done
	for nonsense in 5x 0.4.1 nan inf 1e999 "" 99999999999999999999; do
		run -2 creel-alps-release --wait-time "$nonsense" 7
	done
	echo "alps_release_jitter = 5x" >>"$CREEL_CONF"
	run -1 creel-alps-release 7
	contains "$output" alps_release_jitter
}

@test "pitfall: no entry for 71 says nothing of 7" {
	put script "RELEASE permanent No entry for resId 71"
	run -1 creel-alps-release 7
	contains "$output" "No entry for resId 71"
	put script "RELEASE permanent apsched: no entry for reservation 7."
	creel-alps-release 7
	creel-alps-release 7
}

@test "pitfall: odd replies are read, and their text stays text" {
	put reply "<BasilResponse protocol='' new='1'><New><Released claims='0'/></New>" \
		"<ResponseData method='UNDEFINED' status='FAILURE' error_class='PERMANENT'>" \
		"<Message>%s%n &#155;2J $(printf 'x%.0s' {1..2000})</Message></ResponseData></BasilResponse>"
	put script "RELEASE file reply"
	run -1 creel-alps-release 7
	contains "$output" 'is not released: %s%n \x'
}

@test "pitfall: a crash, garbage, silence and a missing apbasil are retried" {
	hold 7
	put script "RELEASE crash" "RELEASE say" "RELEASE say <BasilResponse><Resp" "RELEASE say hello" \
		"RELEASE transient busy" "RELEASE then crash"
	echo "apbasil = \"$PWD/late\"" >>"$CREEL_CONF"
	creel-alps-release -v 7 2>attempts 3>&- &
	eventually grep -q "late was not found" attempts
	ln -s "$BUILD/t/tools/apbasil" late
	wait $!
	for words in "died of SIGKILL" "no reply" "not XML" busy "No entry for resId 7"; do
		contains "$(cat attempts)" "$words"
	done
	equal "$(count RELEASE)" 7
}
