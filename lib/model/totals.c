#include "model/totals.h"
#include "model/rules.h"

/* A job that was requeued since has lost the time at which this run was queued. */
static usec_t
run_wait(const struct job *job, const struct run *run)
{
	usec_t queued = job->queued <= run->started ? job->queued : job->submitted;

	return MAX(run->started - MAX(queued, job->begin), 0);
}

/* What is kept of a resized run is to the second, so that gives only its mean size. */
static uint64_t
run_core_time(const struct job *job, const struct run *run, usec_t end)
{
	int64_t seconds = end / SECOND - run->started / SECOND;
	uint64_t unbooked = MAX(end / SECOND - run->resized / SECOND, 0);
	uint64_t held = run->core_seconds + run->cores * unbooked, span = end - run->started;

	if (seconds <= 0)
		return MAX(run->cores, job->cores) * span;
	return held * (span / seconds) + held * (span % seconds) / seconds;
}

struct totals
run_totals(const struct state *state, const struct run *run, usec_t now)
{
	const struct job *job = state_job(state, run->job);
	usec_t end = run_until(run, now), wait = run_wait(job, run);

	return (struct totals){ 1, run->state > JOB_DONE, run_core_time(job, run, end),
		(uint64_t)run->gpus * (end - run->started), run->result.cpu_time, wait, wait };
}

text_t
job_account(const struct state *state, const struct job *job)
{
	const char *value = note_find(state_text(state, job->notes), "account");

	return value != NULL ? value - state_text(state, 0) : 0;
}

int
account_compare(const struct state *state, text_t a, text_t b)
{
	const char *x = state_text(state, a), *y = state_text(state, b);
	int x_length, y_length;

	if (a == b)
		return 0;
	x_length = strcspn(x, "\n");
	y_length = strcspn(y, "\n");
	return memcmp(x, y, MIN(x_length, y_length)) ?: x_length - y_length;
}

void
totals_add(struct totals *sum, const struct totals *part, int sign)
{
	sum->runs += sign * part->runs;
	sum->failed += sign * part->failed;
	sum->core_time += sign * part->core_time;
	sum->gpu_time += sign * part->gpu_time;
	sum->cpu_time += sign * part->cpu_time;
	sum->waits += sign * part->waits;
	sum->max_wait = MAX(sum->max_wait, part->max_wait);
}

void
bounds_add(struct bounds *sum, const struct bounds *part)
{
	sum->first_start =
		sum->last_end != 0 ? MIN(sum->first_start, part->first_start) : part->first_start;
	sum->last_start = MAX(sum->last_start, part->last_start);
	sum->last_end = MAX(sum->last_end, part->last_end);
	sum->runs += part->runs;
	sum->reduced |= part->reduced;
}

/* Finds or makes one like this. *later, which it moves on, is one of a later sheaf, or 0. */
static struct subtotal *
subtotal_like(struct state *state, struct subtotal like, row_t *later)
{
	const struct cohort *cohort = state_cohort(state, like.cohort);
	row_t row = *later != 0 ? state_subtotal(state, *later)->previous : cohort->subtotals;
	struct subtotal *new;

	while (row != 0 && state_subtotal(state, row)->sheaf > like.sheaf)
		row = state_subtotal(state, *later = row)->previous;
	EACH_LINKED (subtotal, old, state, row, previous) {
		if (old->sheaf != like.sheaf)
			break;
		if (account_compare(state, old->account, like.account) == 0)
			return edit_subtotal(state, old);
	}
	like.previous = row;
	*(new = new_subtotal(state)) = like;
	*(*later != 0 ? &edit_subtotal(state, state_subtotal(state, *later))->previous
		      : &edit_cohort(state, cohort)->subtotals) = subtotal_row(state, new);
	return new;
}

void
subtotals_book(struct state *state, const struct job *job, int sign)
{
	struct subtotal like = { .cohort = state_tag(state, job_row(state, job))->cohort,
		.account = job_account(state, job) };
	row_t later = 0;

	EACH_LINKED (run, run, state, job->last_run, previous_of_job) {
		struct bounds bounds = { sign, sign == -1, run->started, run->started,
			run_until(run, 0) };
		struct totals totals = run_totals(state, run, 0);
		struct subtotal *subtotal;

		like.sheaf = (run_row(state, run) - 1) / SHEAF_RUNS;
		subtotal = subtotal_like(state, like, &later);
		bounds_add(&subtotal->bounds, &bounds);
		if (run->claimed)
			totals_add(&subtotal->totals, &totals, sign);
	}
}
