/*
 * Who is waiting and could start: the candidates of a pass. They are kept from pass to pass in
 * bundles, and a bundle is read again, whole, only when something that it was read from changes.
 */
#include <string.h>

#include "sched/planner.h"

enum restraint
job_restraint(const struct planner *p, const struct job *job)
{
	enum readiness after = job->after ? job_dependencies(p->state, job, NULL) : AFTER_MET;

	if (job->held)
		return HELD;
	if (after != AFTER_MET)
		return after == AFTER_NEVER ? DOOMED : DEPENDENT;
	if (job->begin > p->now)
		return NOT_YET;
	return job->throttle != 0 && job->active >= job->throttle ? THROTTLED : UNRESTRAINED;
}

void
candidate_init(struct candidate *candidate, const struct planner *p, const struct job *job)
{
	int64_t priority = (int64_t)job->priority + p->rules.queues[job->queue].priority;

	*candidate = (struct candidate){ .job = job,
		.since = MIN(MAX(job->queued, job->begin), p->now),
		.limit = job->limit,
		.user = job->user,
		.cores = job->cores,
		.ready = job->throttle ? MIN(job->waiting, job->throttle - job->active)
				       : job->waiting,
		.priority = MAX(MIN(priority, INT32_MAX / 4), INT32_MIN / 4) };
}

static struct bundle *
bundle_insert(struct backlog *backlog, size_t at, uint32_t number)
{
	RESERVE(backlog->bundles, backlog->capacity, backlog->count + 1);
	memmove(&backlog->bundles[at + 1], &backlog->bundles[at],
		(backlog->count++ - at) * sizeof *backlog->bundles);
	backlog->bundles[at] = (struct bundle){
		.number = number, .since = FOREVER, .shortest = FOREVER, .priority = INT32_MIN
	};
	return &backlog->bundles[at];
}

/* It is made if need be. */
static struct bundle *
bundle_of(struct backlog *backlog, row_t row)
{
	uint32_t number = row / BUNDLE_JOBS;
	size_t low = 0, high = backlog->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (backlog->bundles[middle].number == number)
			return &backlog->bundles[middle];
		if (backlog->bundles[middle].number < number)
			low = middle + 1;
		else
			high = middle;
	}
	return bundle_insert(backlog, low, number);
}

void
candidate_advance(struct planner *p, struct candidate *candidate, uint32_t position)
{
	/* Its start may yet be void, which would leave the state as it was. */
	bundle_of(&p->backlog, job_row(p->state, candidate->job))->read = 0;
	account_wait(p, candidate, -1);
	if (--candidate->ready == 0)
		candidate->served = p->pass;
	else if (candidate->job->tasks > 1)
		candidate->position = position + 1;
	else
		candidate->job++;
}

static void
abort_job(struct planner *p, const struct job *job)
{
	struct buf why = { 0 };

	job_dependencies(p->state, job, &why);
	plan_add(p,
		(struct record){ .type = RECORD_ABORT,
			.job = job->id,
			.cites = job->stamp,
			.reason = buf_keep(&why, &p->pool) });
}

/* Whether the next job is in the row after the last's, is its twin, and came in the same minute. */
static bool
continues(const struct candidate *last, const struct candidate *next)
{
	const struct job *job = next->job, *before = last->job;

	return next->run == NULL && job->tasks + before->tasks == 2 &&
		job == before + last->ready && job->request == before->request &&
		job->user == before->user && job->limit == before->limit &&
		job->queue == before->queue && job->priority == before->priority &&
		job->offers == before->offers && job->queued / MINUTE == before->queued / MINUTE &&
		!(job->after | job->begin | before->after | before->begin);
}

static void
bundle_add(struct planner *p, struct bundle *bundle, const struct candidate *candidate)
{
	account_wait(p, candidate, candidate->ready);
	RESERVE(bundle->candidates, bundle->capacity, bundle->count + 1);
	if (bundle->count > 0 && continues(&bundle->candidates[bundle->count - 1], candidate)) {
		bundle->candidates[bundle->count - 1].ready++;
		return;
	}
	bundle->candidates[bundle->count++] = *candidate;
	bundle->since = MIN(bundle->since, candidate->since);
	bundle->shortest = MIN(bundle->shortest, asked_time(candidate));
	bundle->priority = MAX(bundle->priority, candidate->priority);
}

static void
bundle_empty(struct planner *p, struct bundle *bundle)
{
	for (uint32_t i = 0; i < bundle->count; i++)
		account_wait(p, &bundle->candidates[i], -(int64_t)bundle->candidates[i].ready);
	bundle->count = bundle->named_count = 0;
	bundle->since = bundle->shortest = bundle->wake = FOREVER;
	bundle->priority = INT32_MIN;
	bundle->elastic = false;
	bundle->owners = 0;
	free(bundle->needs);
	bundle->needs = NULL;
}

static void
bundle_free(struct planner *p, struct bundle *bundle)
{
	bundle_empty(p, bundle);
	free(bundle->candidates);
	free(bundle->named);
}

static void
bundle_read_job(struct planner *p, struct bundle *bundle, const struct job *job)
{
	const char *after = state_text(p->state, job->after);
	enum restraint restraint = job_restraint(p, job);
	struct candidate candidate;

	for (row_t row; job->after != 0 && (row = dependency_row(p->state, &after)) != 0;)
		if (row / BUNDLE_JOBS != bundle->number)
			*PUSH(bundle->named, bundle->named_count) = row;
	if (restraint == NOT_YET)
		bundle->wake = MIN(bundle->wake, job->begin);
	if (restraint == DOOMED)
		abort_job(p, job);
	/* A job that seems to come from the future counts as having come at each pass. */
	if (restraint == DOOMED || job->queued > p->now)
		bundle->read = 0;
	if (restraint != UNRESTRAINED)
		return;
	candidate_init(&candidate, p, job);
	bundle_add(p, bundle, &candidate);
}

static void
bundle_read(struct planner *p, struct bundle *bundle)
{
	bundle_empty(p, bundle);
	bundle->read = p->state->root.records;
	for (uint64_t left = bundle->live; left != 0; left &= left - 1) {
		int bit = __builtin_ctzll(left);
		const struct job *job = state_job(p->state, bundle->number * BUNDLE_JOBS + bit);

		if (!job_live(job))
			bundle->live &= ~((uint64_t)1 << bit);
		bundle->elastic |= job->active > 0 && job->offers != OFFERS_NONE;
		if (job->waiting > 0)
			bundle_read_job(p, bundle, job);
	}
}

static bool
bundle_current(const struct planner *p, const struct bundle *bundle)
{
	for (size_t i = 0; i < bundle->named_count; i++)
		if (*bundle_edited(p->state, bundle->named[i]) > bundle->read)
			return false;
	return *bundle_edited(p->state, bundle->number * BUNDLE_JOBS) <= bundle->read &&
		p->now < bundle->wake;
}

/* Jobs that were submitted or requeued since the last pass are at the end of the live ones. */
static void
find_newcomers(struct backlog *backlog, const struct state *state)
{
	row_t row = backlog->read == 0 ? state->root.live_jobs.first : 0;

	for (row_t last = state->root.live_jobs.last;
		backlog->read != 0 && last != 0 && state_job(state, last)->stamp > backlog->read;
		last = state_job(state, last)->previous_live)
		row = last;
	for (; row != 0; row = state_job(state, row)->next_live)
		bundle_of(backlog, row)->live |= (uint64_t)1 << row % BUNDLE_JOBS;
}

static void
add_growth(struct planner *p, const struct change *request)
{
	const struct run *run = state_run(p->state, request->run);
	struct backlog *backlog = &p->backlog;
	struct bundle *last = &backlog->bundles[backlog->count - 1];
	struct candidate growth;

	if (last->number != OF_GROWTH || last->count == BUNDLE_JOBS)
		last = bundle_insert(backlog, backlog->count, OF_GROWTH);
	candidate_init(&growth, p, state_job(p->state, run->job));
	growth.run = run;
	growth.ready = 1;
	growth.since = MIN(request->made, p->now);
	growth.cores = request->count;
	if (growth.limit != 0)
		growth.limit = MAX(run->started + growth.limit - p->now, 1);
	bundle_add(p, last, &growth);
}

static void
find_growth(struct planner *p)
{
	for (row_t row = p->backlog.settled + 1; row <= state_change_count(p->state); row++) {
		const struct change *change = state_change(p->state, row);

		if (change->kind != CHANGE_REQUEST || change->outcome != OUTCOME_PENDING)
			p->backlog.settled += p->backlog.settled + 1 == row;
		else if (run_going(state_run(p->state, change->run)))
			add_growth(p, change);
	}
}

/* The rows move when the state grows, or is mapped afresh. */
static void
follow_rows(struct backlog *backlog, const struct state *state)
{
	uintptr_t jobs = (uintptr_t)state->stores[STORE_JOBS].bytes;

	for (size_t b = 0; jobs != backlog->jobs && b < backlog->count; b++)
		for (uint32_t i = 0; i < backlog->bundles[b].count; i++) {
			const struct job **job = &backlog->bundles[b].candidates[i].job;

			*job = state_job(
				state, 1 + ((uintptr_t)*job - backlog->jobs) / sizeof **job);
		}
	backlog->jobs = jobs;
}

void
backlog_forget(struct planner *p)
{
	for (size_t i = 0; i < p->backlog.count; i++)
		bundle_free(p, &p->backlog.bundles[i]);
	free(p->backlog.bundles);
	p->backlog = (struct backlog){ 0 };
}

void
backlog_refresh(struct planner *p)
{
	struct backlog *backlog = &p->backlog;
	size_t kept = 0;

	follow_rows(backlog, p->state);
	find_newcomers(backlog, p->state);
	for (struct bundle *bundle = backlog->bundles; bundle < backlog->bundles + backlog->count;
		bundle++) {
		if (bundle->live != 0 && !bundle_current(p, bundle))
			bundle_read(p, bundle);
		if (bundle->live == 0) {
			bundle_free(p, bundle);
			continue;
		}
		plan_wake(p, bundle->wake);
		p->elastic |= bundle->elastic;
		if (bundle != &backlog->bundles[kept++])
			backlog->bundles[kept - 1] = *bundle;
	}
	backlog->count = kept;
	backlog->read = p->state->root.records;
	find_growth(p);
}
