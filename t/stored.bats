#!/usr/bin/env bats
# The spool in t/stored pins format 1. If these fail, the format has changed: see
# "History" in creel-internals(7).

load helpers

# Git keeps no empty directory.
setup() {
	common_setup
	cp -r "$ROOT/t/stored/spool" "$CREEL_SPOOL"
	mkdir -p "$CREEL_SPOOL/journal/1/drafts"
}

@test "its records still fold to the same state" {
	rm "$CREEL_SPOOL"/journal/checkpoint.*
	"$BUILD/t/unit/stored" | diff "$ROOT/t/stored/state" -
}

@test "so does its checkpoint, once the pack before it is gone" {
	rm "$CREEL_SPOOL/journal/0.pack"
	"$BUILD/t/unit/stored" | diff "$ROOT/t/stored/state" -
}

@test "its bodies still read the same" {
	"$BUILD/t/unit/stored" bodies | diff "$ROOT/t/stored/bodies" -
}

@test "the commands show its jobs, and add to it" {
	equal "$(creel-stat --all -H -o state | paste -sd ' ')" \
		'failed failed timeout cancelled done queued'
	mkdir -p "$CREEL_SPOOL"/bodies/{{0..9},{a..f}}{{0..9},{a..f}}
	equal "$(creel-submit --hold -- true)" 9
}
