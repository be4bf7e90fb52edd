# The manual's examples, but for those that the tests of their own commands run.
load helpers
load describe
load launch

# stand_in NAME COMMAND: a program that an example takes for granted.
stand_in() {
	printf '#!/bin/sh\n%s\n' "$2" >"$1"
	chmod +x "$1"
	PATH=$PWD:$PATH
}

@test "some test runs the examples of every page" {
	local page untested=()
	for page in "$ROOT"/man/*; do
		grep -q '^\.Sh EXAMPLES' "$page" || continue
		grep -qE "(examples|displays) ${page##*/}" "$ROOT"/t/*.bats || untested+=("${page##*/}")
	done
	equal "${untested[*]}" ""
}

@test "creel-local's" {
	examples creel-local.1
	equal "$(xargs <creel-1.out)" "n1 n2"
}

@test "creel-conf's, with saved output for qmgr" {
	creel-init
	stand_in pbsnodes "cat '$ROOT/t/import/openpbs-nodes'"
	stand_in qmgr "cat '$ROOT/t/import/openpbs-server'"
	examples creel-conf.1
	creel-conf check cluster.yaml
}

@test "creel-acct's and creel-sim's" {
	cluster --nodes 1 --cores 1
	creel-submit --wait -- sleep 1
	examples creel-acct.1
	xmllint --noout today.svg
	echo 'nodes: [{names: n1, cores: 1}]' | tee cluster.yaml >proposed.yaml
	equal "$(examples creel-sim.1 | awk '$1 ~ /^jobs/ { print $2 }' | xargs)" "1 1"
}

@test "creel-psets's prints what the page shows" {
	echo 'nodes: [{names: a1, cores: 4, labels: {ib: A}}, {names: a2, cores: 4, labels: {ib: A}},
  {names: "b[1-3]", cores: 4, labels: {ib: B}}]' >site.yaml
	creel-init --config site.yaml
	for _ in 1 2 3 4 5; do creel-submit --hold -- true; done
	creel-submit --cores 3 --resource ib=A -- sleep 600
	creel-submit --hold --nodes 2 --cores 4 --group ib -- true
	cluster
	eventually in_state 6 running
	equal "$(examples creel-psets.1 | xargs -d '\n' | tr -s '\t ' ' ' | tr '[:upper:]' '[:lower:]')" \
		"$(displays creel-psets.1 | sed 1d | xargs | tr '[:upper:]' '[:lower:]')"
}

@test "creel-rsh's" {
	command -v mpirun >/dev/null || skip "needs mpirun"
	export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
	isolated_cluster --nodes 2 --cores 8
	# shellcheck disable=SC2016 # the job's shell expands it
	stand_in solver 'echo "$CREEL_NODE"'
	creel-wait "$(examples creel-rsh.1)"
	equal "$(grep '^n[12]$' creel-1.out | sort | uniq -c | xargs)" "8 n1 8 n2"
}

@test "creel-alps-release's line of a crontab" {
	load alps
	cd "$BATS_TEST_TMPDIR" && rmdir work && alps_setup
	cray
	creel-submit --wait -o ended -- cat "$APBASIL_DIR/held/1"
	put held/50 "$(cat ended)"
	equal "$(displays creel-alps-release.8 | cut -d' ' -f6- | sh -e)" 50
}

@test "creel.conf's is a creel.conf" {
	displays creel.conf.5 | sed "s,/shared,$PWD," >"$CREEL_CONF"
	env -u CREEL_SPOOL creel-init
	[ -e creel/cluster.yaml ]
}

@test "creel's column of creel-migrating has only commands and options that exist" {
	local command options
	sed -n '/^PBS  /,/^$/p' "$ROOT/man/creel-migrating.7" | cut -c44- | grep creel- >commands
	while read -r command options; do
		contains "$("$command" --help)" "${options%% *}"
	done <commands
}

@test "and its options mean the same in all three columns" {
	local row column
	echo '{nodes: [{names: "n[1-2]", cores: 8, mem: 8gb, gpus: 1}], queues: [{name: a}, {name: long}]}' >site.yaml
	creel-init --config site.yaml
	creel-submit -- true
	sed -n '/^-l nodes/,/^$/{/./p}' "$ROOT/man/creel-migrating.7" >rows
	[ -s rows ]
	while IFS= read -r row; do
		for column in "PBS ${row:0:20}" "SBATCH ${row:20:23}" "CREEL ${row:43}"; do
			printf '#!/bin/sh\n#%s\n' "$column" >job
			creel-submit job
		done >ids
		equal "$row: $(creel-stat -H -o cores,mem,gpus,limit,queue,array,after - <ids | uniq -c | awk '{ print $1 }')" "$row: 3"
	done <rows
}
