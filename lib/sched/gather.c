/* Who is waiting and could start: the candidates of a pass. */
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

/* Whether the job is a twin of the row before it, and was submitted in the same minute. */
static bool
follows_twin(const struct job *job)
{
	const struct job *before = job - 1;

	return job->request == before->request && job->user == before->user &&
		job->limit == before->limit && job->queue == before->queue &&
		job->priority == before->priority &&
		job->queued / MINUTE == before->queued / MINUTE &&
		job->tasks + before->tasks == 2 && job->offers == before->offers &&
		!(job->held | job->after | job->begin | before->held | before->after |
			before->begin);
}

static void
backlog_add(struct backlog *backlog, const struct state *state, const struct job *job)
{
	row_t row = job_row(state, job);
	struct twins *end = backlog->twins + backlog->count;

	backlog->offers |= job->offers != OFFERS_NONE;
	if (job->waiting == 0)
		return;
	if (backlog->count > 0 && end[-1].last + 1 == row && follows_twin(job))
		end[-1].last = row;
	else
		backlog->twins[backlog->count++] = (struct twins){ row, row };
}

/* Submits and starts, which are most of what happens, do not make it walk the queue again. */
static void
backlog_refresh(struct backlog *backlog, const struct state *state)
{
	uint64_t stamp = MAX(state->root.site_stamp, state->root.queue_stamp);

	if (backlog->rows == 0 || backlog->stamp != stamp) {
		backlog->stamp = stamp;
		backlog->count = 0;
		backlog->offers = false;
		EACH_LIVE_JOB (job, state)
			backlog_add(backlog, state, job);
	} else {
		while (backlog->rows < state_job_count(state))
			backlog_add(backlog, state, state_job(state, ++backlog->rows));
	}
	backlog->rows = state_job_count(state);
}

static void
gather_twins(struct planner *p, struct twins twins)
{
	const struct job *job = state_job(p->state, twins.first);
	struct candidate *candidate = &p->candidates[p->candidate_count];
	enum restraint restraint = job_restraint(p, job);

	if (restraint == NOT_YET)
		plan_wake(p, job->begin);
	if (restraint == DOOMED)
		abort_job(p, job);
	if (restraint != UNRESTRAINED)
		return;
	candidate_init(candidate, p, job);
	candidate->ready += twins.last - twins.first;
	p->candidate_count++;
}

static void
gather_jobs(struct planner *p)
{
	struct backlog *backlog = &p->backlog;
	size_t kept = 0;

	backlog_refresh(backlog, p->state);
	for (size_t i = 0; i < backlog->count; i++) {
		struct twins twins = backlog->twins[i];

		while (twins.first <= twins.last && state_job(p->state, twins.first)->waiting == 0)
			twins.first++;
		if (twins.first <= twins.last)
			gather_twins(p, backlog->twins[kept++] = twins);
	}
	backlog->count = kept;
}

static void
gather_runs(struct planner *p)
{
	EACH_LIVE_RUN (run, p->state) {
		const struct change *request = run_request(p->state, run);
		struct candidate *growth = &p->candidates[p->candidate_count];

		p->elastic |= state_job(p->state, run->job)->offers != OFFERS_NONE;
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

void
candidates_gather(struct planner *p)
{
	size_t most =
		p->backlog.count + p->state->root.live_jobs.count + p->state->root.live_runs.count;

	if (most > p->capacity) {
		p->capacity = most + most / 2;
		p->candidates = xreallocarray(p->candidates, p->capacity, sizeof *p->candidates);
		p->order = xreallocarray(p->order, p->capacity, sizeof *p->order);
		p->backlog.twins =
			xreallocarray(p->backlog.twins, p->capacity, sizeof *p->backlog.twins);
	}
	gather_jobs(p);
	if (p->backlog.offers || state_change_count(p->state) > 0)
		gather_runs(p);
}
