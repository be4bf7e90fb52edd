#include "node/hold.h"
#include "model/index.h"

/* Counted from the last ends: for runs so young that they may be next, and for any at all. */
#define HOLD_FOR_YOUNG (10 * MILLISECOND)
#define HOLD_FOR_ANY (5 * MILLISECOND)

static size_t
young_runs(const struct tenancies *tenancies, usec_t now)
{
	size_t young = 0;

	for (size_t i = 0; i < tenancies->count; i++)
		young +=
			!tenancies->all[i].book.done && now - tenancies->all[i].arrived < SHORT_RUN;
	return young;
}

/* An array that is under way may have tasks that wait. */
static bool
room_is_wanted(const struct state *state)
{
	for (uint32_t i = 0; i < state_cohort_count(state); i++)
		if (cohort_size(state_cohort(state, i),
			    KINDS_OF(1U << JOB_QUEUED) | KINDS_SPECIAL(1U << JOB_RUNNING)) > 0)
			return true;
	return false;
}

usec_t
hold_ends(struct report *report, const struct tenancies *tenancies, const struct state *state)
{
	usec_t now = clock_steady(), until = report->ends_sent;
	size_t ends = 0;

	for (size_t i = 0; i < report->count; i++)
		ends += report->records[i].type == RECORD_END;
	if (ends == 0)
		return FOREVER;
	if (young_runs(tenancies, now) > ends)
		until += HOLD_FOR_YOUNG;
	else if (now < until + HOLD_FOR_ANY && !room_is_wanted(state))
		until += HOLD_FOR_ANY;
	if (now >= until || ends < report->count) {
		report->ends_sent = now;
		return FOREVER;
	}
	report_clear(report);
	return until;
}
