#!/bin/bash
# creel beside tuned Slurm, task-spooler and the floor, on one node of 2 slots, or of 16.
# shellcheck disable=SC2317 # functions are called by name
. "${0%/*}/common.bash"

QUEUE=${QUEUE:-10000} JOBS=500 TASKS=2000 ROUNDS=7
mkdir floor
mkfifo started

say() { printf '%s\t%s\t%s\n' "$system" "$1" "$2"; }
resident() { ps -o rss= -p "$1" | awk '{ sum += $1 } END { printf "%.1f", sum / 1024 }'; }

# Each system defines SUBMIT, ATTACHED and the functions that these call.
# The pause is long enough for each to find the cluster at rest.
latencies() {
	say "Submit to start, ms" "$(timer -p 100ms -f started 31 "${START[@]}" sh -c 'echo >started')"
	say "Submit and wait, ms" "$(timer -p 100ms 31 "${ATTACHED[@]}" true)"
}

one_by_one() { timer $JOBS "${SUBMIT[@]}" && drain; }
short_jobs() { latencies && say "$JOBS jobs one by one, /s" "$(rate $JOBS one_by_one)"; }

# beside_floor ROW FLOOR-ARGUMENT TIMER-ARGUMENT...: in turn, since the machine's speed drifts.
beside_floor() {
	local times
	read -ra times < <(timer "${@:3}" , floor ${2:+"$2"})
	say "$1" "${times[0]}"
	[ "$system" != creel ] || system=floor say "$1" "${times[1]}"
}

submits() { beside_floor "$1" floor 201 "${SUBMIT[@]}"; }

long_queue() {
	say "Memory idle, MiB" "$(resident "$(daemons)")"
	block_slots
	submits "Submit, 0 waiting, ms"
	timer $((QUEUE - 201)) "${SUBMIT[@]}" >/dev/null
	submits "Submit, $QUEUE waiting, ms"
	say "Memory, $QUEUE waiting, MiB" "$(resident "$(daemons)")"
	say "List $QUEUE, ms" "$(timer 11 "${LIST[@]}")"
	beside_floor "Show one, ms" "" -i $((QUEUE / 2)) 101 "${SHOW[@]}" {}
	beside_floor "Cancel one, ms" floor -i $((QUEUE / 2)) 101 "${CANCEL[@]}" {}
	say "Backfill pass, ms" "$(pass_time)"
	say "Cancel $QUEUE, ms" "$(timer 1 "${CANCEL_ALL[@]}")"
}

# measure_creel and measure_slurm take a part (short, array or long) and a number of slots.
measure_creel() {
	system=creel
	SUBMIT=(creel-submit -t 10m -o /dev/null -- true) START=(creel-submit -o /dev/null --)
	ATTACHED=(creel-submit --wait -o /dev/null --)
	LIST=(creel-stat) SHOW=(creel-stat) CANCEL=(creel-cancel) CANCEL_ALL=(creel-cancel --all)
	drain() { creel-wait --all; }
	daemons() { creel-local status -H -o pid | paste -sd,; }
	block_slots() { creel-submit -c 2 -t 1h -o /dev/null -- sleep 1h >/dev/null; }
	pass_time() { timer 11 creel-sched --dry-run; }
	array() { commands | creel-submit --each-line --wait -o /dev/null; }
	new_cluster --cores "$2"
	case $1 in
	short) short_jobs ;;
	array)
		say "Array of $TASKS, $2 slots, /s" "$(rate $TASKS array)"
		system=floor say "Array of $TASKS, $2 slots, /s" "$(rate $TASKS with_xargs "$2")"
		;;
	long)
		long_queue
		new_cluster --cores 2 --no-sched
		submits "Submit, 0 waiting, no pass, ms"
		timer $((QUEUE - 201)) "${SUBMIT[@]}" >/dev/null
		submits "Submit, $QUEUE waiting, no pass, ms"
		;;
	esac
	stop_cluster
}

measure_slurm() {
	system=Slurm
	SUBMIT=(sbatch -t 10 -o /dev/null --wrap true) START=(srun) ATTACHED=(srun)
	LIST=(squeue) SHOW=(squeue -j) CANCEL=(scancel) CANCEL_ALL=(scancel -u root)
	drain() { while [ -n "$(squeue -h)" ]; do sleep 0.05; done; }
	daemons() { pgrep -d, 'slurmctld|slurmd|munged|slurmscriptd'; }
	block_slots() { sbatch -Q -c 2 -t 60 -o /dev/null --wrap 'sleep 1h'; }
	pass_time() { sdiag | awk '/^Backfilling/ { on = 1 } on && /Mean cycle/ { print $3 / 1000; exit }'; }
	array() { sbatch -Q --array "1-$TASKS" -t 10 -o /dev/null --wrap true && drain; }
	case $1 in
	short) short_jobs ;;
	array) say "Array of $TASKS, $2 slots, /s" "$(rate $TASKS array)" ;;
	long) long_queue ;;
	esac
}

measure_spooler() {
	system=task-spooler
	export TS_SOCKET=$work/ts.socket TMPDIR=$work
	SUBMIT=(tsp -n true)
	drain() { while tsp | grep -qE 'queued|running'; do sleep 0.005; done; }
	array() { timer "$TASKS" "${SUBMIT[@]}" && drain; }
	for ((round = 0; round < ROUNDS; round++)); do
		tsp -S 2
		say "$JOBS jobs one by one, /s" "$(rate $JOBS one_by_one)"
		for slots in 2 16; do
			tsp -S $slots
			say "Array of $TASKS, $slots slots, /s" "$(rate $TASKS array)"
		done
		tsp -C
	done
	tsp -K
}

commands() { awk "BEGIN { for (i = 0; i < $TASKS; i++) print \"true\" }"; }
with_xargs() { commands | xargs -n 1 -P "$1" sh -c; }

export -f say resident latencies one_by_one short_jobs beside_floor submits long_queue \
	measure_slurm seconds rate
export QUEUE JOBS TASKS
slurm() { [ -z "${SLURM_SANDBOX-}" ] || in_slurm "--cores $2" bash -ec "measure_slurm $*"; }
[ -n "${SLURM_SANDBOX-}" ] || echo "SLURM_SANDBOX is not set, so Slurm was not measured" >&2

# The systems take turns, since the machine's speed drifts.
{
	for ((round = 0; round < ROUNDS; round++)); do
		measure_creel short 2
		slurm short 2
		for slots in 2 16; do measure_creel array $slots; done
		if ((round % 3 == 0)); then
			measure_creel long 2
			slurm long 2
		fi
	done
	for slots in 2 16; do slurm array $slots; done
	if command -v tsp >/dev/null; then
		(measure_spooler)
	else
		echo "task-spooler is not installed, and was not measured" >&2
	fi
} >figures

awk -F '\t' '
	!($2 in seen) { seen[$2]; rows[count++] = $2 }
	{ all[$1, $2] = all[$1, $2] " " $3 }
	function median(list, values, count, i, j, swap) {
		count = split(list, values, " ")
		for (i = 2; i <= count; i++)
			for (j = i; j > 1 && values[j - 1] + 0 > values[j] + 0; j--) {
				swap = values[j]; values[j] = values[j - 1]; values[j - 1] = swap
			}
		return values[int((count + 1) / 2)]
	}
	END {
		for (key in all)
			figure[key] = median(all[key])
		layout = "%-36s %8s %8s %8s %13s %8s\n"
		printf layout, "", "creel", "Slurm", "gain", "task-spooler", "floor"
		for (i = 0; i < count; i++) {
			own = figure["creel", row = rows[i]]
			slurm = figure["Slurm", row]
			gain = slurm == "" ? "" : sprintf("%.1fx", row ~ /\/s$/ ? own / slurm : slurm / own)
			printf layout, row, own, slurm, gain, figure["task-spooler", row], figure["floor", row]
		}
	}' figures
