# Random races between requests, withdrawals, offers and passes, for a test and a benchmark.
# Four jobs compete for three spare nodes, each driven by a lane of its own. A seed fixes
# what each lane does and how long it dawdles, though not who wins.

RACE_NODES=7

# Every job's command holds a lock on its node, which shows any overlap of real processes.
# shellcheck disable=SC2016 # the job's shell expands it
TENANT='exec 9>>"$CREEL_NODE.lock"; flock -n 9 || echo "$CREEL_NODE had two tenants" >>faults
	exec sleep "$0"'

tenant() { creel-submit -o /dev/null "${@:2}" -- sh -c "$TENANT" "$1"; }
fault() { echo "job $job, race $race, $form: $*" >>faults; }
dawdle() { read -rt "$delay" <>never || true; }

# party NAME COMMAND...: notes its exit status and the nodes that it printed.
party() {
	local nodes status=0
	nodes=$("${@:2}" 2>>"$job.said") || status=$?
	echo "$status:${nodes//$'\n'/,}" >"$job.$1"
}

# Each form of race leaves what its parties were told in $told, and then succeeds if
# that agrees with $gained, the nodes that creel-stat shows beyond the job's first.
hear() {
	wait
	told=$(<"$job.a")${1:+ $(<"$job.b")}
	gained=$(creel-stat -H -o nodes "$job")
	gained=${gained#"$first"} gained=${gained#,}
}

told_if() { if [ -n "$gained" ]; then [[ $told =~ ^($1)$ ]]; else [[ $told =~ ^($2)$ ]]; fi; }

two_cancels() {
	creel-resize --job "$job" --grow "$count" --no-wait || fault 'the request was refused'
	dawdle
	party a creel-cancel --request "$job" &
	party b creel-cancel --request "$job"
	hear both
	told_if "3:$gained 3:$gained" '0: 1:|1: 0:'
}

# A cancel that comes even before the request speaks of the previous one, whose nodes are gone.
cancel_of_waiter() {
	party a creel-resize --job "$job" --grow "$count" &
	dawdle
	party b creel-cancel --request "$job"
	hear both
	told_if "0:$gained (3:$gained|[13]:)" '3: 0:'
}

timeout_of_waiter() {
	party a creel-resize --job "$job" --grow "$count" --timeout "$delay"
	hear
	told_if "0:$gained" 3:
}

# The signal may come before the request, or while the new nodes are being made ready.
interrupt() {
	party a timeout --foreground --preserve-status -s INT "$delay" \
		env --default-signal=INT creel-resize --job "$job" --grow "$count"
	hear
	told_if "[01]:$gained" '3:|130:'
}

crash_of_waiter() {
	party a timeout --foreground -s KILL "$delay" creel-resize --job "$job" --grow "$count"
	party a creel-cancel --request "$job"
	hear
	told_if "3:$gained" '[013]:'
}

# Besides each other, the answers race the deadline and the other jobs' requests.
two_answers() {
	local offer nodes
	read -r offer _ nodes _ < <(creel-offer --job "$job" wait)
	((count == 1)) || dawdle
	party a creel-offer --job "$job" accept "$offer" &
	dawdle
	party b creel-offer --job "$job" decline "$offer"
	hear both
	[[ -z $gained || $gained == "$nodes" ]] && told_if "0:$gained 3:" '3: [03]:'
}

# lane JOB RACES FORM...: prints the form and the outcome of each race.
lane() {
	local job=$1 forms=("${@:3}") race form first count delay told gained
	first=$(creel-stat -H -o nodes "$job")
	RANDOM=$((seed + job))
	for ((race = 1; race <= $2; race++)); do
		form=${forms[RANDOM % ${#forms[@]}]} count=$((1 + RANDOM % 2))
		printf -v delay '0.%06d' $((1 + RANDOM % (1000 << RANDOM % 6)))
		((RANDOM % 16)) || tenant 0.005 >/dev/null
		"$form" || fault "told '$told', but it gained '$gained'"
		echo "$form ${gained:+gained}"
		[ -z "$gained" ] && continue
		creel-resize --job "$job" --release "$gained" >/dev/null || fault 'the release failed'
	done
	# The job's end races one more request.
	creel-resize --job "$job" --grow 1 --no-wait
	creel-cancel "$job"
}

# Follows each node through the journal, without the help of the code that wrote it.
audit() {
	creel-log -H -o event,void,job,record,detail | awk -F '\t' '
		function value(key,   text) {
			text = " " $5
			return sub(".* " key "=", "", text) ? substr(text, 1, index(text " ", " ") - 1) : ""
		}
		function give(shares,   list, i) {
			for (i = split(shares, list, "+"); i > 0; i--) {
				sub(/:.*/, "", list[i])
				if (list[i] in holder) print "record " $4 " books " list[i] " twice"
				holder[list[i]] = $3
			}
		}
		$2 != "" { next }
		$1 == "offer" { offered[$4] = value("shares") }
		$1 == "start" || $1 == "grant" { give(value("shares")) }
		$1 == "accept" { give(offered[value("cites")]) }
		$1 == "clean" || $1 == "end" {
			for (i = split(value("nodes"), list, ","); i > 0; i--)
				if (list[i] in holder && holder[list[i]] == $3) delete holder[list[i]]
		}
		END { for (node in holder) print node " was never freed" }'
}

# races COUNT SEED: in a new cluster of $RACE_NODES nodes with one core each.
# Prints how each form of race came out, and fails with a list of faults if there are any.
races() {
	local seed=$2 job lanes=() offers=$(($1 / 10))
	mkfifo never
	creel-conf set scheduler.offer_timeout 20ms
	creel-nodes --drain n5 n6 n7
	for job in 1 2 3; do tenant 1d --each-node; done >/dev/null
	tenant 1d --each-node --nodes 1-3 --offers ask >/dev/null
	until [ -e n1.lock ] && [ -e n2.lock ] && [ -e n3.lock ] && [ -e n4.lock ]; do sleep 0.01; done
	creel-nodes --resume n5 n6 n7
	for job in 1 2 3; do
		lane "$job" $((($1 - offers + job - 1) / 3)) two_cancels cancel_of_waiter \
			timeout_of_waiter interrupt crash_of_waiter >"$job.outcomes" &
		lanes+=($!)
	done
	lane 4 "$offers" two_answers >4.outcomes &
	for job in "${lanes[@]}" $!; do wait "$job" || echo 'a lane broke off' >>faults; done
	creel-wait --all --timeout 1m 2>/dev/null || true
	{
		creel-nodes -H -o name,state "n[1-$RACE_NODES]" | sed '/idle$/d'
		audit
	} >>faults
	sort ./?.outcomes | awk '{ all[$1]++; won[$1] += NF - 1 }
		END { for (form in all) print form, all[form], won[form] }' | sort
	! grep . faults >&2
}
