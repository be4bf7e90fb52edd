/* The limits of queues and users: on one job, and on what is held at once. */
#include <inttypes.h>

#include "base/text.h"
#include "base/units.h"
#include "model/settings.h"
#include "sched/planner.h"

/* Under "limits" for the first scope, and under the queue for the others. */
static const char *const limit_keys[SCOPES][MEASURES] = {
	{ "limits.max_running_per_user", "limits.max_cores_per_user", "limits.max_gpus_per_user" },
	{ "max_running", "max_cores", NULL },
	{ "max_running_per_user", "max_cores_per_user", NULL },
};

static int64_t
or_unlimited(int64_t number)
{
	return number < 0 ? INT64_MAX : number;
}

static struct queue_rules
queue_rules_read(const struct state *state, const char *name)
{
	struct queue_rules queue = { .name = name,
		.priority = MAX(MIN(queue_number(state, name, "priority"), INT32_MAX), INT32_MIN),
		.max_time = or_unlimited(queue_number(state, name, "max_time")),
		.max_nodes = or_unlimited(queue_number(state, name, "max_nodes")),
		.max_job_cores = or_unlimited(queue_number(state, name, "max_job_cores")) };

	for (int scope = 0; scope < SCOPES; scope++)
		for (int measure = 0; measure < MEASURES; measure++) {
			const char *key = limit_keys[scope][measure];
			int64_t most = key == NULL ? -1
				: scope == OF_USER ? setting_number(state, key)
						   : queue_number(state, name, key);

			queue.most[scope][measure] = or_unlimited(most);
			queue.limited |= most >= 0;
		}
	return queue;
}

static void
rules_read(struct rules *rules, const struct state *state)
{
	rules->easy = same(setting_text(state, "scheduler.policy"), "easy");
	rules->half_life = setting_number(state, "scheduler.fair_share_half_life");
	rules->max_age = setting_number(state, "scheduler.max_age");
	rules->offer_timeout = setting_number(state, "scheduler.offer_timeout");
	rules->site_stamp = state->root.site_stamp;
	rules->queue_count = state_queue_count(state);
	rules->queues = xreallocarray(rules->queues, rules->queue_count, sizeof *rules->queues);
	rules->limited = false;
	for (uint32_t i = 0; i < rules->queue_count; i++) {
		rules->queues[i] =
			queue_rules_read(state, state_text(state, state_queue(state, i)->name));
		rules->limited |= rules->queues[i].limited;
	}
	rules->cores = 0;
	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (state_node(state, i)->configured)
			rules->cores += state_node(state, i)->has.cores;
}

void
rules_refresh(struct rules *rules, const struct state *state)
{
	if (rules->queues == NULL || rules->site_stamp != state->root.site_stamp ||
		rules->queue_count != state_queue_count(state))
		rules_read(rules, state);
	/* Text moves when the state grows. */
	for (uint32_t i = 0; i < rules->queue_count; i++)
		rules->queues[i].name = state_text(state, state_queue(state, i)->name);
}

static struct tally *
tally_of(struct planner *p, const struct job *job, int scope)
{
	size_t columns = p->rules.queue_count + 1;

	return &p->tallies[(scope == OF_QUEUE ? 0 : job->user + 1) * columns +
		(scope == OF_USER ? 0 : job->queue + 1)];
}

static void
charge(struct planner *p, const struct job *job, const int64_t amounts[MEASURES], int sign)
{
	for (int scope = 0; scope < SCOPES; scope++)
		for (int measure = 0; measure < MEASURES; measure++)
			tally_of(p, job, scope)->held[measure] += sign * amounts[measure];
}

void
quota_count(struct planner *p)
{
	if (!p->rules.limited)
		return;
	p->tallies = pool_alloc(&p->pool,
		(size_t)(state_user_count(p->state) + 1) * (p->rules.queue_count + 1),
		sizeof *p->tallies);
	EACH_LIVE_RUN (run, p->state)
		charge(p, state_job(p->state, run->job), (int64_t[]){ 1, run->cores, run->gpus },
			1);
}

static void
amounts_add(int64_t amounts[MEASURES], const struct share *share)
{
	amounts[CORES_HELD] += share->cores;
	amounts[GPUS_HELD] += __builtin_popcountll(share->gpus);
}

void
quota_charge(struct planner *p, const struct job *job, const struct placement *placement, int sign,
	bool new_run)
{
	int64_t amounts[MEASURES] = { new_run };

	if (!p->rules.limited)
		return;
	for (uint32_t i = 0; i < placement->count; i++)
		amounts_add(amounts, &placement->shares[i]);
	charge(p, job, amounts, sign);
}

static void
name_limit(struct buf *why, const struct queue_rules *queue, int scope, int measure)
{
	if (scope != OF_USER)
		buf_printf(why, "queues.%s.", queue->name);
	buf_printf(why, "%s is %" PRId64, limit_keys[scope][measure], queue->most[scope][measure]);
}

/* Whether a job of this size could ever run in the queue. If not, adds why, unless that is NULL. */
static bool
size_allowed(const struct queue_rules *queue, const int64_t amounts[MEASURES], uint32_t nodes,
	struct buf *why)
{
	static const char *const units[] = { [CORES_HELD] = "cores", [GPUS_HELD] = "GPUs" };

	if (nodes > queue->max_nodes || amounts[CORES_HELD] > queue->max_job_cores) {
		bool wide = nodes > queue->max_nodes;

		if (why != NULL)
			buf_printf(why, "needs %" PRId64 " %s, but queues.%s.%s is %" PRId64,
				wide ? nodes : amounts[CORES_HELD], wide ? "nodes" : "cores",
				queue->name, wide ? "max_nodes" : "max_job_cores",
				wide ? queue->max_nodes : queue->max_job_cores);
		return false;
	}
	for (int scope = 0; queue->limited && scope < SCOPES; scope++)
		/* A limit of 0 running jobs stops a queue for now, and refuses nothing. */
		for (int measure = CORES_HELD; measure < MEASURES; measure++) {
			if (amounts[measure] <= queue->most[scope][measure])
				continue;
			if (why != NULL) {
				buf_printf(why, "needs %" PRId64 " %s, but ", amounts[measure],
					units[measure]);
				name_limit(why, queue, scope, measure);
			}
			return false;
		}
	return true;
}

static bool
time_allowed(const struct queue_rules *queue, usec_t limit, struct buf *why)
{
	if (queue->max_time == INT64_MAX || (limit != 0 && limit <= queue->max_time))
		return true;
	if (why != NULL)
		buf_printf(why, "asks for %s, but queues.%s.max_time is %s",
			limit ? duration_text(limit).text : "unlimited time", queue->name,
			duration_text(queue->max_time).text);
	return false;
}

/* The first limit that leaves no room for the amounts, as scope * MEASURES + measure; or -1. */
static int
limit_exceeded(struct planner *p, const struct job *job, const int64_t amounts[MEASURES],
	bool alone_passes, struct buf *why)
{
	const struct queue_rules *queue = &p->rules.queues[job->queue];

	for (int scope = 0; queue->limited && scope < SCOPES; scope++)
		for (int measure = 0; measure < MEASURES; measure++) {
			const struct tally *tally = tally_of(p, job, scope);

			if (amounts[measure] == 0 || (alone_passes && tally->held[measure] == 0) ||
				(tally->held[measure] + amounts[measure] <=
						queue->most[scope][measure] &&
					!tally->awaited[measure]))
				continue;
			if (why != NULL) {
				buf_puts(why, "at a limit: ");
				name_limit(why, queue, scope, measure);
			}
			return scope * MEASURES + measure;
		}
	return -1;
}

/* An overdue job that is at a limit stops others, or they could keep it there for ever. */
static bool
limit_passed(struct planner *p, const struct candidate *candidate, int limit)
{
	if (limit != -1 && candidate->overdue)
		tally_of(p, candidate->job, limit / MEASURES)->awaited[limit % MEASURES] = true;
	return limit == -1;
}

static int64_t
task_gpus(const struct request *request)
{
	int64_t gpus = 0;

	for (size_t i = 0; i < request->term_count; i++)
		gpus += (int64_t)MAX(request->terms[i].count, 1) * request->terms[i].gpus;
	return gpus;
}

bool
quota_allows(struct planner *p, const struct candidate *candidate, struct buf *why)
{
	const struct job *job = candidate->job;
	const struct queue_rules *queue = &p->rules.queues[job->queue];
	int64_t amounts[MEASURES] = { candidate->run == NULL, candidate->cores };

	if (candidate->run == NULL) {
		if (queue->most[OF_USER][GPUS_HELD] != INT64_MAX)
			amounts[GPUS_HELD] = task_gpus(shape_request(shape_of_job(p->placer, job)));
		if (!time_allowed(queue, job->limit, why) ||
			!size_allowed(queue, amounts, job->min_nodes, why))
			return false;
	}
	return limit_passed(p, candidate, limit_exceeded(p, job, amounts, false, why));
}

/* A job that was admitted must be able to run, so it may exceed a limit all by itself. */
bool
quota_allows_placed(struct planner *p, const struct candidate *candidate,
	const struct placement *placement, struct buf *why)
{
	int64_t amounts[MEASURES] = { 0 };

	if (candidate->run != NULL)
		return quota_shares(p, candidate->job, candidate->run, placement) ==
			placement->count;
	for (uint32_t i = 0; i < placement->count; i++)
		amounts_add(amounts, &placement->shares[i]);
	return limit_passed(p, candidate, limit_exceeded(p, candidate->job, amounts, true, why));
}

uint32_t
quota_shares(struct planner *p, const struct job *job, const struct run *run,
	const struct placement *placement)
{
	const struct queue_rules *queue = &p->rules.queues[job->queue];
	int64_t added[MEASURES] = { 0 };
	uint32_t count = 0;

	for (; count < placement->count; count++) {
		amounts_add(added, &placement->shares[count]);
		if ((run ? run->node_count : 0) + count >= queue->max_nodes ||
			(run ? run->cores : 0) + added[CORES_HELD] > queue->max_job_cores ||
			limit_exceeded(p, job, added, false, NULL) != -1)
			break;
	}
	return count;
}

static int64_t
smallest_node(const struct state *state, const bool *nodes)
{
	uint32_t least = UINT32_MAX;

	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (nodes[i])
			least = MIN(least, state_node(state, i)->has.cores);
	return least == UINT32_MAX ? 0 : least;
}

/* Judges the ask as if its job, grown by it, were alone on an idle cluster. */
static int
admit(const struct state *state, struct placer *placer, const struct ask *ask,
	const struct queue_rules *queue, usec_t limit, struct error *e)
{
	const struct request *request = shape_request(ask->shape);
	struct request_size size = request_size(request);
	int64_t amounts[MEASURES] = { 1, size.cores, task_gpus(request) };
	struct buf why = { 0 };
	int status;

	if (ask->run != NULL) {
		const struct term *term = &request->terms[request->term_count - 1];

		size.min_nodes = ask->run->node_count + ask->least;
		amounts[CORES_HELD] = ask->run->cores + (int64_t)ask->least * MAX(term->cores, 1);
		amounts[GPUS_HELD] = ask->run->gpus + (int64_t)ask->least * term->gpus;
	}
	if (request->exclusive)
		amounts[CORES_HELD] = MAX(amounts[CORES_HELD],
			size.min_nodes * smallest_node(state, queue_nodes(placer, queue->name)));
	if ((ask->run == NULL && !time_allowed(queue, limit, &why)) ||
		!size_allowed(queue, amounts, size.min_nodes, &why))
		status = error_set(e, "it %s", buf_text(&why));
	else
		status = place_admit(placer, ask, e);
	buf_free(&why);
	return status;
}

int
plan_admit(const struct state *state, const struct spec *spec, struct error *e)
{
	struct placer *placer = placer_new(state);
	struct queue_rules queue = queue_rules_read(state, spec->queue);
	struct ask ask = { .shape = shape_of_text(placer, spec->request, spec->queue, e) };
	int status = ask.shape != NULL ? admit(state, placer, &ask, &queue, spec->limit, e) : -1;

	placer_free(placer);
	return status == -1 ? error_wrap(e, "the job can never run") : 0;
}

int
plan_admit_growth(const struct state *state, const struct run *run, uint32_t count, struct error *e)
{
	const struct job *job = state_job(state, run->job);
	struct placer *placer = placer_new(state);
	struct queue_rules queue =
		queue_rules_read(state, state_text(state, state_queue(state, job->queue)->name));
	struct ask ask = { .shape = shape_of_job(placer, job), .run = run, .least = count };
	int status = admit(state, placer, &ask, &queue, job->limit, e);

	placer_free(placer);
	return status == -1 ? error_wrap(e, "job %u can never grow by %u", job->id, count) : 0;
}
