/* For the tests of the policy: a cluster whose clock and daemons the test plays. */
#ifndef CREEL_T_STAGE_H
#define CREEL_T_STAGE_H

#include "base/text.h"
#include "cluster.h"
#include "model/job.h"
#include "sched/plan.h"

#define STAGE_JOBS_MAX 20000
#define STAGE_START (1000 * DAY)

struct stage {
	struct state state;
	struct plan plan;
	usec_t now;
	usec_t lengths[STAGE_JOBS_MAX]; /* by job id */
	struct buf why;
	struct pool pool;
};

static inline void
stage_begin(struct stage *s, uint32_t nodes, uint32_t cores)
{
	*s = (struct stage){ .now = STAGE_START };
	cluster_begin(&s->state);
	while (nodes-- > 0)
		cluster_add(&s->state, (struct hardware){ .cores = cores }, "", "");
}

static inline void
stage_end(struct stage *s)
{
	plan_free(&s->plan);
	state_free(&s->state);
	buf_free(&s->why);
	pool_free(&s->pool);
}

static inline void
must_apply(struct state *state, struct record record)
{
	struct verdict verdict = apply(state, &record);

	if (verdict.ruling != ACCEPTED)
		errx(1, "%s: %s", record_type_name(record.type), verdict.why);
}

static inline void
stage_apply(struct stage *s, struct record record)
{
	record.at = s->now;
	must_apply(&s->state, record);
}

static inline uint32_t
submit_spec(struct stage *s, uint32_t uid, struct spec spec, usec_t length)
{
	stage_apply(s, (struct record){ .type = RECORD_SUBMIT, .uid = uid, .spec = spec });
	CHECK(s->state.root.last_job < STAGE_JOBS_MAX);
	s->lengths[s->state.root.last_job] = length;
	return s->state.root.last_job;
}

static inline uint32_t
submit(struct stage *s, uint32_t uid, const char *request, usec_t limit, usec_t length)
{
	return submit_spec(s, uid, (struct spec){ .request = request, .limit = limit }, length);
}

static inline const struct run *
run_of(const struct stage *s, uint32_t id)
{
	return task_run(&s->state, job_find(&s->state, id), 0);
}

/* Counted from the start of the test; -1 if it has not started. */
static inline usec_t
started(const struct stage *s, uint32_t id)
{
	return run_of(s, id) != NULL ? run_of(s, id)->started - STAGE_START : -1;
}

static inline const char *
plan_text(const struct plan *plan, struct pool *pool)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < plan->count; i++)
		record_format(&text, &plan->records[i]);
	return buf_keep(&text, pool);
}

static inline usec_t
due(const struct stage *s, const struct run *run)
{
	return run->started + s->lengths[state_job(&s->state, run->job)->id];
}

/* Makes the first report that a daemon owes on the run, if any. */
static inline bool
report(struct stage *s, const struct run *run)
{
	struct record record = { .run = run->id, .cites = s->state.root.records };

	if (!run->claimed) {
		record.type = RECORD_CLAIM;
		record.node = node_name(&s->state, run->head);
	} else if (run->state == JOB_RUNNING && (due(s, run) <= s->now || !run_going(run))) {
		record.type = RECORD_END;
		record.result = (struct result){ JOB_DONE, .ran = true };
	}
	EACH_SHARE_OF (share, &s->state, run)
		if (share->leaving != 0) {
			record.type = RECORD_CLEAN;
			record.nodes = node_name(&s->state, share->node);
		}
	if (record.type != RECORD_SPOOL)
		stage_apply(s, record);
	return record.type != RECORD_SPOOL;
}

static inline void
report_all(struct stage *s)
{
	for (row_t row = s->state.root.live_runs.first, next; row != 0; row = next) {
		next = state_run(&s->state, row)->next_live;
		while (!job_state_final(state_run(&s->state, row)->state) &&
			report(s, state_run(&s->state, row)))
			;
	}
}

/* Makes a pass, which must be that of a planner that has kept nothing. */
static inline void
stage_plan(struct stage *s)
{
	struct plan fresh = { 0 };
	struct pool pool = { 0 };

	plan(&s->plan, &s->state, NULL, s->now);
	plan(&fresh, &s->state, NULL, s->now);
	CHECK(same(plan_text(&s->plan, &pool), plan_text(&fresh, &pool)));
	CHECK(s->plan.wake == fresh.wake && s->plan.wake > s->now);
	plan_free(&fresh);
	pool_free(&pool);
}

/* Passes come to rest, and all that they decide is accepted. */
static inline void
settle(struct stage *s)
{
	int passes = 0;

	do {
		CHECK(passes++ < 100);
		report_all(s);
		stage_plan(s);
		for (size_t i = 0; i < s->plan.count; i++)
			stage_apply(s, s->plan.records[i]);
	} while (s->plan.count > 0);
}

static inline void
play(struct stage *s, usec_t span)
{
	usec_t until = s->now + span;

	for (settle(s); s->now < until; settle(s)) {
		usec_t next = MIN(until, s->plan.wake);

		EACH_LIVE_RUN (run, &s->state)
			next = MIN(next, due(s, run));
		s->now = next;
	}
}

/* After settle: leaves the reason in s->why, and returns the expected start as started does. */
static inline usec_t
explain(struct stage *s, uint32_t id)
{
	usec_t at;

	buf_resize(&s->why, 0);
	at = plan_explain(&s->plan, job_find(&s->state, id), &s->why);
	CHECK(s->why.length > 0);
	return at != 0 ? at - STAGE_START : -1;
}

static inline bool
waits_because(struct stage *s, uint32_t id, const char *reason)
{
	explain(s, id);
	if (strstr(s->why.data, reason) == NULL)
		warnx("job %u: %s", id, s->why.data);
	return strstr(s->why.data, reason) != NULL;
}

struct scene {
	const char *name;
	void (*play)(struct stage *s);
};

static inline int
play_scene(const struct scene *scenes, size_t count, const char *name)
{
	static struct stage stage;

	for (size_t i = 0; name != NULL && i < count; i++)
		if (same(name, scenes[i].name)) {
			scenes[i].play(&stage);
			stage_end(&stage);
			return 0;
		}
	errx(2, "no such scene");
}

#endif
