load helpers

setup_file() {
	make -s -C "$ROOT" -o all install BUILD="$BUILD" PREFIX=/opt/creel DESTDIR="$BATS_FILE_TMPDIR"
}

setup() {
	common_setup
	PATH=$BATS_FILE_TMPDIR/opt/creel/bin:${PATH#*/t/tools:}
}

# Queues a build of creel-cancel from its own sources, and prints the id of the link job.
queue_build() {
	local flags libraries file compile
	flags="-w -D_GNU_SOURCE -DVERSION='\"self-built\"' -DSYSCONFDIR='\"/etc\"' -I$ROOT/lib -I$BUILD"
	libraries=$(pkg-config --libs libbsd libconfuse libxxhash jansson yaml-0.1 expat)
	compile=$(for file in "$ROOT"/lib/{base,model,sched,spool,describe,client}/*.c "$ROOT/bin/creel-cancel.c"; do
		echo "cc $flags -c $file -o \$CREEL_NODE-\$CREEL_TASK_ID.o"
	done | creel-submit --each-line -o /dev/null)
	creel-submit --after-ok "$compile" -- sh -c "cc -o built ./*.o $libraries -lunistring -lm"
}

built_on_both_nodes() {
	equal "$(./built --version)" "built self-built"
	ls n1-*.o n2-*.o
}

@test "installed, creel compiles and links its own source with a watching scheduler" {
	contains "$(command -v creel-submit)" /opt/creel/bin
	cluster --nodes 2 --cores 1
	creel-wait "$(queue_build)"
	built_on_both_nodes
}

pass_until_done() { creel-sched && in_state "$1" "done"; }

@test "and with nothing but single passes" {
	cluster --nodes 2 --cores 4 --no-sched
	id=$(queue_build)
	in_state 1 queued
	eventually pass_until_done "$id"
	built_on_both_nodes
}

@test "every installed command has --help, --version and a manual page" {
	for program in "$BATS_FILE_TMPDIR"/opt/creel/bin/*; do
		contains "$("$program" --help)" "usage: "
		[[ $("$program" --version) =~ [0-9]+\.[0-9]+ ]]
		ls "$BATS_FILE_TMPDIR"/opt/creel/share/man/man[18]/"${program##*/}".[18]
	done
}

make_here() { make -s -C "$ROOT" -o all BUILD="$BUILD" PREFIX="$PWD/my prefix" "$@"; }

@test "installing again keeps creel-append setuid, and uninstall leaves nothing" {
	make_here install
	[ ! -u "my prefix/bin/creel-append" ]
	[ -s "my prefix/share/doc/creel/LICENSE" ]
	equal "$(find "my prefix" -xtype l)" ""
	chmod 4555 "my prefix/bin/creel-append"
	make_here install
	equal "$(stat -c %a "my prefix/bin/creel-append")" 4555
	make_here uninstall
	equal "$(find "my prefix" ! -type d)" ""
}

@test "install-creel and uninstall leave a real PBS alone" {
	install -D /dev/null "my prefix/bin/qsub"
	install -D /dev/null "my prefix/share/man/man1/qsub.1"
	make_here install-creel
	make_here uninstall
	equal "$(find "my prefix" ! -type d -printf '%f %s\n' | sort | xargs)" "qsub 0 qsub.1 0"
}

@test "the demo does its work and leaves nothing" {
	mkdir scratch
	TMPDIR=$PWD/scratch run -0 bash "$ROOT/share/demo.sh" 3>&-
	contains "$output" "$(find "$ROOT/man" -type f | wc -l) files compressed and verified"
	contains "$output" "end on a1 a2"
	equal "$(ls -A scratch)" ""
}
