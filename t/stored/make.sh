#!/bin/bash
# Makes the spool that t/stored.bats opens, and the two files that say what it holds.
# Once a format is released its spool must never be made again: it stands for those in use.
# Run it as root, or under "unshare -r", so that it names no user of this machine.
set -euo pipefail

here=$(cd "${0%/*}" && pwd)
build=${BUILD:-$here/../../build}
work=/tmp/creel-stored
mkdir $work
trap 'creel-local stop >/dev/null; rm -r $work' EXIT
PATH=$build/bin:$PATH
export CREEL_SPOOL=$work/spool CREEL_CONF=$work/creel.conf APBASIL_DIR=$work/alps
cd $work
umask 022
mkdir -p alps/held
echo 40-41 >alps/nodes
printf '%s = "%s"\n' state_dir $work tmp_dir $work apbasil "$build/t/tools/apbasil" >creel.conf

submit() {
	env -iC / CREEL_SPOOL=$CREEL_SPOOL CREEL_CONF=$CREEL_CONF PATH=/usr/bin:/bin \
		"$build/bin/creel-submit" -o /dev/null "$@"
}
# await ID FIELD PATTERN
await() { until creel-sched && creel-stat -H -o "$2" "$1" | grep -q "$3"; do sleep 0.05; done; }
offer() { await "$1" offer grow && creel-offer --job "$1" wait | cut -f1; }

cat >cluster.yaml <<END
nodes: {names: "n[1-3]", cores: 1, sockets: 1, mem: 1gb, gpus: 0, labels: {switch: s1}}
scheduler: {offer_timeout: 1h}
END
creel-local start --no-sched --config cluster.yaml

# Jobs that end in each way. Two will be forgotten.
await "$(submit -- true)" state 'done'
failed=$(echo 'exit 3' | submit --name 'a script, 100%' --key once)
await "$failed" state failed
await "$(submit --after-ok "$failed" -- true)" state cancelled
creel-alter --requeue "$failed"
await "$failed" state failed
await "$(printf 'true\nexit 1\n' | submit --each-line)" state failed
await "$(submit -t 50ms -- sleep 60)" state timeout

# A job that is resized in each way.
creel-nodes --drain --reason 'a new disk' n2 n3
elastic=$(submit -N 1-3 --offers ask -- sleep 600)
await "$elastic" state running
creel-run --job "$elastic" -- true </dev/null
creel-alter --signal CONT "$elastic"
creel-resize --job "$elastic" --grow 1 --no-wait
creel-cancel --request "$elastic"
creel-nodes --resume n2
creel-offer --job "$elastic" accept "$(offer "$elastic")"
creel-nodes --resume n3
creel-offer --job "$elastic" decline "$(offer "$elastic")"
creel-resize --job "$elastic" --grow 1 --no-wait
await "$elastic" nodes n3
creel-resize --job "$elastic" --shrink 2
creel-cancel "$elastic"
await "$elastic" state cancelled
creel-cancel "$elastic" || true # a void record

# A job on a Cray.
echo 'alps: {login_nodes: n1}' >>cluster.yaml
creel-local start --no-sched --config cluster.yaml
until creel-nodes | grep -q nid00041; do sleep 0.05; done
await "$(submit -N 2 --group cabinet -- true)" state 'done'

# A pack, a checkpoint after it, and then more.
until [ -e spool/journal/0.pack ]; do creel-conf set scheduler.kill_grace 5s; done
creel-conf set history.max_jobs 6
waiting=$(submit --array 1-9:2%2 --begin 2099-01-01 --rerun --warn USR1@1m -t 1h -- echo 'a b')
creel-alter --hold "$waiting"
creel-sched
creel-alter --name renamed "$waiting"
creel-alter --release "$waiting"
creel-local stop

rm -rf "$here/spool" && mkdir "$here/spool"
"$build/t/unit/stored" >"$here/state"
"$build/t/unit/stored" bodies >"$here/bodies"
cd spool
# Those of steps and forgotten jobs are left out.
grep -o ' body=[0-9a-f]*' "$here/state" | sed 's|.*=\(..\)|bodies/\1/\1|' |
	xargs cp -r --parents -t "$here/spool" format cluster.yaml journal
