# The verdict on a soak: what users were told (ledger, outcomes) against what jobs logged.

function fault(text) {
	if (++faults <= 20)
		print "FAULT: " text
}

FILENAME == "ledger" && $1 == "submitted" {
	if ($3 in name)
		fault("id " $3 " was given to " name[$3] " and to " $2)
	name[$3] = $2
	status[$3] = $4
	submitted++
}
FILENAME == "ledger" && $1 == "cancelling" { doomed[$2] }
FILENAME == "ledger" && $1 == "cancelled" { cancelled[$2] }
FILENAME == "ledger" && $1 == "resized" { resizes++ }
FILENAME == "ledger" && $1 == "killed" { kills[$2]++ }

FILENAME == "outcomes" {
	state[$1] = $2
	exited[$1] = $3
	# The one way in which kills can cost a job anything; see creel-noded(8).
	if ($2 == "lost" && /nobody saw how it ended/)
		unseen[$1]
}

FILENAME == "witnessed" && $1 == "begin" && ++begun[$2] > 1 { fault($2 " ran twice") }
FILENAME == "witnessed" && $1 == "end" { busy[$3] -= $4 }
FILENAME == "witnessed" && $1 != "end" {
	if ((busy[$3] += $4) > cores)
		fault($2 " made " busy[$3] " busy cores on " $3 ", at line " FNR)
	if (busy[$3] > busiest)
		busiest = busy[$3]
}

END {
	if (submitted != jobs)
		fault(submitted + 0 " jobs were acknowledged, not " jobs)
	for (node in busy)
		if (busy[node] != 0)
			fault("a job on " node " never logged its end")
	for (id in name) {
		said = name[id] " (id " id ") is " state[id] " " exited[id]
		if (state[id] == "cancelled" && (id in doomed))
			cancels++
		else if (id in cancelled)
			fault(said ", though its cancel was acknowledged")
		else if (!(name[id] in begun))
			fault(said ", and never ran")
		else if (id in unseen)
			unknown++
		else if (state[id] != (status[id] ? "failed" : "done") || exited[id] != status[id])
			fault(said ", though it exited with " status[id])
		else
			right++
	}
	for (victim in kills)
		print "killed " victim " " kills[victim] " times"
	printf "%d resizes; at most %d of a node's %d cores were busy\n", resizes, busiest, cores
	printf "%d jobs: %d ran once with the right status, %d cancelled, ", submitted, right, cancels
	printf "%d ran once with their status unseen; %d faults\n", unknown, faults
	exit faults > 0
}
