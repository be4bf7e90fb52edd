/* A pass from beginning to end: who is waiting, and the records that come of it. */
#include "model/share.h"
#include "sched/liveness.h"
#include "sched/planner.h"

/* Order and backfill change with time alone, so cores that stand idle are looked at again. */
#define SECOND_LOOK (10 * MINUTE)
/* Jobs were submitted together if what lies between them is this small a part of their wait. */
#define TOGETHER 16

static struct planner *
planner_new(const struct state *state)
{
	struct planner *p = xcalloc(1, sizeof *p);

	p->placer = placer_new(state);
	p->free = view_new(p->placer);
	p->unreserved = view_new(p->placer);
	p->spare = view_new(p->placer);
	for (size_t i = 0; i < RESERVATIONS_MAX; i++)
		p->reservations[i].view = view_new(p->placer);
	return p;
}

void
plan_free(struct plan *plan)
{
	struct planner *p = plan->planner;

	if (p != NULL) {
		placer_free(p->placer);
		pool_free(&p->pool);
		free(p->rules.queues);
		free(p->accounts);
		free(p->refusals);
		free(p->candidates);
		free(p->order);
		free(p->rivals);
		free(p->asked);
		free(p->bookings);
		free(p->releases.shares);
		free(p->releases.order);
		free(p);
	}
	free(plan->records);
	*plan = (struct plan){ 0 };
}

void
plan_add(struct planner *p, struct record record)
{
	*PUSH(p->plan->records, p->plan->count) = record;
}

void
plan_wake(struct planner *p, usec_t when)
{
	p->plan->wake = MIN(p->plan->wake, when);
}

const char *
shares_text(struct planner *p, const struct placement *placement)
{
	struct buf text = { 0 };

	for (uint32_t i = 0; i < placement->count; i++)
		share_format(&text, p->state, &placement->shares[i]);
	return buf_keep(&text, &p->pool);
}

static void
survey_nodes(struct planner *p)
{
	uint32_t count = state_node_count(p->state);

	view_now(p->free, p->now);
	p->needed = pool_alloc(&p->pool, count, sizeof *p->needed);
	p->draining = false;
	p->logins = logins_survey(p->state, p->now, &p->pool);
	for (uint32_t i = 0; i < count; i++) {
		const struct node *node = state_node(p->state, i);

		if (!node_open(node, p->now))
			p->needed[i] = OUT_OF_USE;
		p->draining |= node->drained && node->drain_at > p->now;
	}
}

void
plan_glance(struct plan *plan, const struct state *state, usec_t now)
{
	struct planner *p = plan->planner ? plan->planner : planner_new(state);

	plan->planner = p;
	plan->count = 0;
	plan->wake = FOREVER;
	pool_free(&p->pool);
	p->state = state;
	p->plan = plan;
	p->now = now;
	p->pass++;
	p->elastic = p->ranked = false;
	p->candidate_count = p->unserved = p->rival_count = p->asked_count = 0;
	p->beside_current = 0;
	p->starting = NULL;
	p->booking_count = p->blocked_count = p->reservation_count = 0;
	placer_sync(p->placer, state);
	rules_refresh(&p->rules, state);
	survey_nodes(p);
	quota_count(p);
}

static void
judge_silence(struct planner *p, const usec_t *silence)
{
	struct record record;

	for (uint32_t i = 0; i < state_node_count(p->state); i++)
		if (liveness_record(p->state, i, silence[i], &record)) {
			plan_add(p, record);
			view_close(p->free, i);
			p->needed[i] = OUT_OF_USE;
		}
}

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
	if (p->logins.lacking)
		return NO_LOGIN;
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

static bool
belongs_with(const struct planner *p, const struct candidate *candidate, const struct job *job)
{
	const struct job *first = candidate->job;

	return job->request == first->request && job->user == first->user &&
		job->limit == first->limit && job->queue == first->queue &&
		job->priority == first->priority && job->tasks + first->tasks == 2 && !job->held &&
		job->after == 0 && job->begin == 0 && job->queued >= candidate->since &&
		job->queued - candidate->since <= (p->now - candidate->since) / TOGETHER;
}

static void
gather_jobs(struct planner *p)
{
	struct candidate *last = NULL;

	EACH_LIVE_JOB (job, p->state) {
		enum restraint restraint;

		p->elastic |= job->active > 0 && job->offers != OFFERS_NONE;
		if (job->waiting == 0)
			continue;
		if (last != NULL && belongs_with(p, last, job)) {
			last->ready++;
			continue;
		}
		last = NULL;
		if ((restraint = job_restraint(p, job)) == UNRESTRAINED)
			candidate_init(last = &p->candidates[p->candidate_count++], p, job);
		else if (restraint == NOT_YET)
			plan_wake(p, job->begin);
		else if (restraint == DOOMED)
			abort_job(p, job);
	}
}

static void
gather_requests(struct planner *p)
{
	EACH_LIVE_RUN (run, p->state) {
		const struct change *request = run_request(p->state, run);
		struct candidate *growth = &p->candidates[p->candidate_count];

		if (request == NULL || !run_going(run))
			continue;
		candidate_init(growth, p, state_job(p->state, run->job));
		growth->run = run;
		growth->ready = 1;
		growth->since = MIN(request->made, p->now);
		growth->cores = request->count;
		if (growth->limit != 0)
			growth->limit = MAX(run->started + growth->limit - p->now, 1);
		p->candidate_count++;
	}
}

static void
gather(struct planner *p)
{
	size_t most = (size_t)p->state->root.live_jobs.count + p->state->root.live_runs.count;

	if (most > p->capacity) {
		p->capacity = most + most / 2;
		p->candidates = xreallocarray(p->candidates, p->capacity, sizeof *p->candidates);
		p->order = xreallocarray(p->order, p->capacity, sizeof *p->order);
	}
	gather_jobs(p);
	if (state_change_count(p->state) > 0)
		gather_requests(p);
}

static void
record_booking(struct planner *p, const struct booking *booking)
{
	const struct candidate *candidate = booking->candidate;
	struct record record = { .shares = shares_text(p, &booking->placement) };

	if (candidate->run != NULL) {
		record.type = RECORD_GRANT;
		record.cites = run_request(p->state, candidate->run)->id;
	} else {
		record.type = RECORD_START;
		record.job = booking->job->id;
		record.task = task_index(p->state, booking->job, booking->position);
		record.cites = booking->job->stamp;
		record.pset = booking->placement.pset;
		record.shares = login_prepend(&p->logins, p->state, record.shares, &p->pool);
	}
	plan_add(p, record);
}

void
plan(struct plan *plan, const struct state *state, const struct observations *seen, usec_t now)
{
	struct planner *p;

	plan_glance(plan, state, now);
	p = plan->planner;
	if (seen != NULL && seen->silence != NULL)
		judge_silence(p, seen->silence);
	gather(p);
	dispatch(p, p->elastic);
	if (p->elastic)
		offers_expire(p);
	if (!p->elastic || !offers_shrink(p))
		dispatch_widen(p);
	for (size_t i = 0; i < p->booking_count; i++)
		record_booking(p, &p->bookings[i]);
	if (p->elastic)
		offers_grow(p);
	if (!p->rules.easy && p->reservation_count > 0 && view_free_cores(p->free) > 0)
		plan_wake(p, now + MAX(SECOND_LOOK, now - p->reservations[0].candidate->since));
}
