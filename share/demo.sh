#!/bin/bash
# A tour of creel on a throwaway cluster. Each command that it shows can be copied.
# shellcheck disable=SC2016 # commands are quoted so that they can be shown before they run
set -euo pipefail

source=$(cd "${0%/*}/.." && pwd)
scratch=$(mktemp -d)
export CREEL_SPOOL=$scratch/spool CREEL_CONF=$scratch/creel.conf
echo "state_dir = \"$scratch/state\"" >"$CREEL_CONF"

clean_up() {
	{ creel-cancel --all && creel-wait --all; } >/dev/null 2>&1 || true
	creel-local stop >/dev/null 2>&1 || true
	rm -rf "$scratch"
}
trap clean_up EXIT

say() { printf '\n# %s\n' "$1"; }
show() {
	printf '$ %s\n' "$1"
	eval "$1"
}

cd "$scratch"
cp -r "$source/man" pages

say "Four nodes on this machine, on two fabrics."
cat >cluster.yaml <<'END'
nodes:
  - {names: "a[1-2]", cores: 2, labels: {fabric: A}}
  - {names: "b[1-2]", cores: 2, labels: {fabric: B}}
END
show 'cat cluster.yaml'
show 'creel-local start --config cluster.yaml'

say "Compress and checksum a folder as one array, then sum it up in a job that waits for it."
show 'pack=$(for f in pages/*; do echo "gzip $f && sha256sum $f.gz >$f.sum"; done |
    creel-submit --each-line --name pack --hold -o /dev/null)'
show 'sum=$(creel-submit --after-ok $pack --name summary -o summary.txt -- \
    sh -c "cat pages/*.sum | sha256sum --check --quiet && ls pages/*.gz | wc -l")'
show 'creel-stat'
show 'creel-alter --release $pack && creel-wait $sum'
show 'echo "$(cat summary.txt) files compressed and verified"'

say "Four processes, two to a node, all on one fabric."
show "creel-run -n 4 --per-machine 2 --group fabric --label -- printenv CREEL_NODE | sort"

say "A running job asks for two more nodes, and gives one back."
cat >elastic.sh <<'END'
echo "start on" $(cat $CREEL_NODEFILE)
echo "gained" $(creel-resize --grow 2)
echo "gave up" $(creel-resize --shrink 1)
echo "end on" $(cat $CREEL_NODEFILE)
END
show 'cat elastic.sh'
show 'creel-submit --wait -o elastic.txt elastic.sh && cat elastic.txt'

say "A PBS script runs as it is."
printf '%s\n' '#PBS -N old -l nodes=2:ppn=2,walltime=5:00 -j oe -o old.txt' 'uniq -c $PBS_NODEFILE' >old.pbs
show 'cat old.pbs'
show 'qsub -W block=true old.pbs && cat old.txt'

say "What ran, and where."
show 'creel-stat --all -o id,name,state,exit,nodes,elapsed'
show 'creel-nodes'
say "That was all in a temporary folder, now removed. For a cluster to keep: creel-local start"
