/* Why a job waits, in the light of the pass that was just made. */
#include "base/ranges.h"
#include "base/units.h"
#include "sched/planner.h"

static bool
starting(struct planner *p, row_t job)
{
	if (p->starting == NULL) {
		p->starting = pool_alloc(&p->pool, p->booking_count, sizeof job);
		for (size_t i = 0; i < p->booking_count; i++)
			if (p->bookings[i].candidate->run == NULL)
				p->starting[i] = job_row(p->state, p->bookings[i].job);
		qsort(p->starting, p->booking_count, sizeof job, compare_u32);
	}
	return bsearch(&job, p->starting, p->booking_count, sizeof job, compare_u32) != NULL;
}

static usec_t
explain_restraint(const struct planner *p, const struct job *job, struct buf *why)
{
	switch (job_restraint(p, job)) {
	case HELD:
		buf_puts(why, "held");
		return 0;
	case NOT_YET:
		buf_printf(why, "waiting to begin at %s", time_text(job->begin).text);
		return job->begin;
	case THROTTLED:
		buf_printf(why, "the array runs at most %u at once", job->throttle);
		return 0;
	default:
		job_dependencies(p->state, job, why);
		return 0;
	}
}

/* What is short, or "" if the ask fits. */
static const char *
shortage(struct planner *p, const struct ask *ask)
{
	struct buf text = { 0 };
	struct error e;

	if (place(p->placer, ask, NULL))
		return "";
	if (!place_possible(p->placer, ask->shape) && place_admit(p->placer, ask, &e) == -1)
		buf_printf(&text, "cannot run on the cluster as it is configured: %s", e.text);
	else
		place_explain(p->placer, ask, &text);
	return buf_keep(&text, &p->pool);
}

static void
explain_room(struct planner *p, const struct candidate *candidate, struct buf *why)
{
	struct ask ask = candidate_ask(p, candidate);
	struct refusal *refusal = refusal_of(p, shape_number(ask.shape));
	const struct reservation *in_way = p->reservations;
	struct placement placement;

	if (refusal->explanation == NULL || refusal->explained_until != ask.until)
		refusal->explanation = shortage(p, &ask);
	refusal->explained_until = ask.until;
	buf_puts(why, refusal->explanation);
	if (*refusal->explanation != '\0')
		return;
	if (p->rules.limited && place(p->placer, &ask, &placement) &&
		!quota_allows_placed(p, candidate, &placement, why))
		return;
	if (p->reservation_count == 0) {
		buf_puts(why, "waiting for its turn");
		return;
	}
	for (unsigned bits = reservations_outlasted(p, candidate); bits > 1 && !(bits & 1);
		bits >>= 1)
		in_way++;
	buf_printf(
		why, "would delay job %u, for which room is reserved", in_way->candidate->job->id);
}

usec_t
plan_explain(const struct plan *plan, const struct job *job, struct buf *why)
{
	struct planner *p = plan->planner;
	struct candidate candidate;

	if (job_restraint(p, job) != UNRESTRAINED)
		return explain_restraint(p, job, why);
	if (p->logins.lacking) {
		buf_puts(why, "every login node is down or drained");
		return 0;
	}
	dispatch(p, true);
	if (starting(p, job_row(p->state, job))) {
		buf_puts(why, "waiting for the next scheduler pass");
		return p->now;
	}
	candidate_init(&candidate, p, job);
	candidate.forecast.length = candidate.limit;
	if (!quota_allows(p, &candidate, why))
		return 0;
	explain_room(p, &candidate, why);
	for (const struct reservation *r = p->reservations;
		r < p->reservations + p->reservation_count; r++)
		if (r->candidate->job == job && r->candidate->run == NULL) {
			buf_puts(why, "; room is reserved for it");
			return r->foreseen ? r->at : 0;
		}
	return 0;
}
