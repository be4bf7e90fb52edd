/* At each instant: every end, then every arrival, then a pass. */
#include <math.h>

#include "model/job.h"
#include "sched/heap.h"
#include "sched/plan.h"
#include "sim/world.h"

#define SHORTEST_RUN 10.0 /* seconds, for the bounded slowdown */

struct replay {
	struct world world;
	struct plan plan;
	size_t arrived, ended, resizes;
	struct heap ends; /* a resize leaves a stale one behind */
	double busy;      /* core-microseconds */
	struct buf names;
};

static struct sim_job *
job_of(struct replay *r, const struct run *run)
{
	return &r->world.jobs[run->job - 1];
}

static void
expect_end(struct replay *r, struct sim_job *job)
{
	double length = job->length * sim_job_stretch(&r->world, job, job->nodes_now);

	job->ends = job->working + llround(job->left * length);
	heap_push(&r->ends, (struct ranked){ job->ends, 0, job - r->world.jobs });
}

static void
begin_run(struct replay *r, const struct run *run)
{
	struct sim_job *job = job_of(r, run);

	job->run = run->id;
	job->started = job->working = r->world.now;
	job->nodes_now = run->node_count;
	job->left = 1;
	expect_end(r, job);
}

/* Names may move when the state grows, so they are copied. */
static const char *
copy_names(struct replay *r, text_t nodes)
{
	buf_resize(&r->names, 0);
	buf_puts(&r->names, state_text(&r->world.state, nodes));
	return buf_text(&r->names);
}

static int
resize_run(struct replay *r, const struct change *change, struct error *e)
{
	struct world *world = &r->world;
	const struct run *run = state_run(&world->state, change->run);
	struct sim_job *job = job_of(r, run);

	if (change->outcome != OUTCOME_MADE)
		return 0;
	if (world->now > job->working)
		job->left *= (double)(job->ends - world->now) / (job->ends - job->working);
	job->working = world->now + world->scenario->resize_cost;
	job->nodes_now = run->node_count;
	expect_end(r, job);
	r->resizes++;
	if (change->kind != CHANGE_SHRINK_OFFER)
		return 0;
	return world_apply(world,
		(struct record){ .type = RECORD_CLEAN,
			.run = run->id,
			.cites = world->state.root.records,
			.nodes = copy_names(r, change->nodes) },
		NULL, e);
}

static int
end_run(struct replay *r, struct sim_job *job, struct error *e)
{
	struct world *world = &r->world;

	r->ended++;
	job->over = true;
	return world_apply(world,
		(struct record){ .type = RECORD_END,
			.run = job->run,
			.nodes = copy_names(r, run_find(&world->state, job->run)->nodes),
			.result = { JOB_DONE, .ran = true, .started = job->started,
				.ended = world->now } },
		NULL, e);
}

/* A job never answers an offer: it keeps its nodes until the deadline. */
static int
follow(struct replay *r, struct record *record, struct error *e)
{
	uint64_t id;

	record->claimed = record->type == RECORD_START;
	if (world_apply(&r->world, *record, &id, e) == -1)
		return -1;
	if (record->type == RECORD_START)
		begin_run(r, run_find(&r->world.state, id));
	if (record->type == RECORD_OFFER || record->type == RECORD_EXPIRE)
		return resize_run(r,
			change_find(
				&r->world.state, record->type == RECORD_OFFER ? id : record->cites),
			e);
	return 0;
}

static int
pass(struct replay *r, struct error *e)
{
	bool again = true;

	while (again) {
		plan(&r->plan, &r->world.state, NULL, r->world.now);
		again = false;
		for (size_t i = 0; i < r->plan.count; i++) {
			if (follow(r, &r->plan.records[i], e) == -1)
				return -1;
			again |= r->plan.records[i].type == RECORD_EXPIRE;
		}
	}
	return 0;
}

static usec_t
arrival(const struct replay *r)
{
	return r->arrived < r->world.count ? SIM_EPOCH + r->world.jobs[r->arrived].traced->submit
					   : FOREVER;
}

static usec_t
next_end(struct replay *r)
{
	while (r->ends.count > 0) {
		const struct sim_job *job = &r->world.jobs[r->ends.items->index];

		if (job->ends == r->ends.items->key && !job->over)
			return job->ends;
		heap_pop(&r->ends);
	}
	return FOREVER;
}

static void
advance(struct replay *r, usec_t to)
{
	const struct state *state = &r->world.state;

	for (uint32_t i = 0; i < state_node_count(state); i++)
		r->busy += (double)state_node(state, i)->used.cores * (to - r->world.now);
	r->world.now = to;
}

static int
step(struct replay *r, struct error *e)
{
	struct world *world = &r->world;
	usec_t event = MIN(arrival(r), next_end(r));

	if (event == FOREVER)
		return error_set(e, "%zu jobs never start: a limit holds them back for good",
			world->count - r->ended);
	advance(r, MIN(event, r->plan.wake));
	while (next_end(r) == world->now)
		if (end_run(r, &world->jobs[heap_pop(&r->ends).index], e) == -1)
			return -1;
	for (; arrival(r) == world->now; r->arrived++) {
		const struct sim_job *job = &world->jobs[r->arrived];
		/* The spool belongs to user 0. */
		struct record submit = { .type = RECORD_SUBMIT,
			.uid = MAX(job->traced->user, -1) + 2,
			.spec = job->spec };

		if (world_apply(world, submit, NULL, e) == -1)
			return error_wrap(e, "line %zu", job->traced->line);
	}
	return pass(r, e);
}

static void
measure(const struct replay *r, struct figures *figures)
{
	const struct world *world = &r->world;
	size_t count = world->count;
	uint64_t *waits = xcalloc(count, sizeof *waits);

	for (size_t i = 0; i < count; i++) {
		const struct sim_job *job = &world->jobs[i];
		usec_t submitted = SIM_EPOCH + job->traced->submit;
		double response = (double)(job->ends - submitted) / SECOND;

		waits[i] = job->started - submitted;
		figures->mean_wait += (double)waits[i] / SECOND / count;
		figures->mean_response += response / count;
		figures->mean_bsld +=
			fmax(1, response / fmax((double)job->length / SECOND, SHORTEST_RUN)) /
			count;
	}
	qsort(waits, count, sizeof *waits, compare_u64);
	figures->p99_wait = (double)waits[howmany(99 * count, 100) - 1] / SECOND;
	figures->max_wait = (double)waits[count - 1] / SECOND;
	figures->utilisation =
		r->busy / world->cores / (world->now - SIM_EPOCH - world->jobs[0].traced->submit);
	figures->resizes = r->resizes;
	free(waits);
}

int
simulate(const struct scenario *scenario, const struct trace *trace, struct figures *figures,
	struct error *e)
{
	struct replay r = { .world.scenario = scenario, .plan.wake = FOREVER };
	int status = world_make(&r.world, trace, e);

	*figures =
		(struct figures){ .jobs = r.world.count, .dropped = trace->count - r.world.count };
	if (status == 0 && r.world.count == 0)
		status = error_set(e,
			"none of its %zu jobs can run: each needs a run time, a time limit and a size that fits",
			trace->count);
	while (status == 0 && r.ended < r.world.count)
		status = step(&r, e);
	if (status == 0)
		measure(&r, figures);
	plan_free(&r.plan);
	world_free(&r.world);
	free(r.ends.items);
	buf_free(&r.names);
	return status;
}
