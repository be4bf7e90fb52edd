#!/bin/bash
# The cost of a pass and of a simulation, and the policy against EASY on the traces in $TRACES:
# a directory of .swf or .swf.xz files from the Parallel Workloads Archive.
TRACES=${TRACES:+$(realpath "$TRACES")}
# shellcheck source=common.bash
. "${0%/*}/common.bash"
shopt -s nullglob

echo "== A pass on 1,000 nodes in 100 sets (CPU time, median)"
"$BUILD/t/bench/pass"

echo "== 300,000 synthetic jobs on 100,000 processors, at a load of 0.8"
workload 300000 100000 0.8 2 >"$work/large"
for policy in easy default; do
	printf '%s\t%s s\n' "$policy" "$(seconds creel-sim --policy "$policy" "$work/large")"
done

# compare OPTION...: EASY's figures over the policy's, and its longest wait over EASY's.
compare() {
	local trace
	for trace in "$work"/*.swf; do
		paste <(creel-sim --policy easy "$trace") <(creel-sim "$@" "$trace") |
			awk -v name="${trace##*/}" '$2 > 0 && $4 > 0 { gain[$1] = $2 / $4 }
			END { print name, gain["mean_wait"], gain["mean_bsld"], gain["mean_response"], 1 / gain["max_wait"] }'
	done | awk 'BEGIN { print "trace\twait\tslowdown\tresponse\tlongest wait"; row = "%s\t%.2f\t%.2f\t%.2f\t%.2f\n" }
		{ printf row, $1, $2, $3, $4, $5; for (i = 2; i <= 4; i++) logs[i] += log($i); if ($5 > worst) worst = $5 }
		END { printf row, "geometric mean; worst", exp(logs[2] / NR), exp(logs[3] / NR), exp(logs[4] / NR), worst }'
}

if [ -z "${TRACES:-}" ]; then
	echo "== The policy against EASY: skipped; set TRACES to a directory of SWF traces"
	exit
fi
for trace in "$TRACES"/*.swf "$TRACES"/*.swf.xz; do
	xz -dcf "$trace" >"$work/$(basename "$trace" .xz)"
done
echo "== Times better than EASY (longest wait: times worse)"
compare
echo "== The same, with half the jobs malleable"
compare --malleable 0.5
