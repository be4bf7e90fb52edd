/* Properties of the scheduler, on seeded mixtures of every kind of job and event. */
#include "stage.h"

#define PICK(...) ((const char *[]){ __VA_ARGS__ })[below(COUNT(((const char *[]){ __VA_ARGS__ })))]

enum { SCATTERED_JOBS = 300 };

/* It may be void. */
static bool
attempt(struct stage *s, struct record record)
{
	record.at = s->now;
	return apply(&s->state, &record).ruling == ACCEPTED;
}

static uint32_t
any_job(const struct stage *s)
{
	uint32_t last = s->state.root.last_job, age = below(2) ? 20 : last;

	return last - below(MIN(last, age) + 1);
}

static struct spec
any_plain_spec(struct stage *s)
{
	const char *place = PICK("free", "scatter", "scatter:excl", "scatter:group=ib", "pack");

	return (struct spec){ .queue = below(3) ? "a" : "b",
		.limit = (1 + below(6)) * HOUR,
		.request = pool_printf(&s->pool, "place=%s select=%u:ncpus=%u:mem=%umb:ngpus=%u",
			place, 1 + below(3), 1 + below(4), 1 + below(6), below(4) == 0) };
}

static struct spec
any_spec(struct stage *s)
{
	struct spec spec = any_plain_spec(s);

	if (below(4) == 0) {
		spec.request = pool_printf(&s->pool, "nodes=%u max_nodes=5 select=1:ncpus=%u",
			1 + below(2), 1 + below(4));
		spec.offers = below(3);
	}
	if (below(6) == 0 && s->state.root.last_job > 0)
		spec.after = pool_printf(
			&s->pool, "%s:%u", PICK("ok", "any", "fail", "start"), any_job(s));
	spec.limit *= below(5) > 0;
	spec.array = below(8) == 0 ? "1-5" : "";
	spec.throttle = below(3);
	spec.priority = -(below(5) == 0);
	spec.begin = below(9) == 0 ? s->now + below(9) * HOUR : 0;
	spec.rerun = below(2);
	return spec;
}

/* Now and then there are up to so many alike. Each ends within its limit. */
static void
submit_some(struct stage *s, struct spec spec, uint32_t users, uint32_t twins)
{
	struct record record = { .type = RECORD_SUBMIT, .uid = 1 + below(users), .spec = spec };
	usec_t length = MINUTE + below((spec.limit ?: HOUR) / MINUTE) * MINUTE;
	struct error e;

	if (plan_admit(&s->state, &spec, &e) == -1)
		return;
	for (uint32_t left = below(5) == 0 ? 1 + below(twins) : 1; left > 0; left--)
		if (attempt(s, record))
			s->lengths[s->state.root.last_job] = length;
}

static void
meddle_with_job(struct stage *s)
{
	static const enum record_type types[] = { RECORD_HOLD, RECORD_RELEASE, RECORD_RELEASE,
		RECORD_CANCEL, RECORD_REQUEUE, RECORD_ALTER };
	const struct job *job = job_find(&s->state, any_job(s));
	struct spec spec = any_spec(s);

	if (job == NULL)
		return;
	spec.array = pool_strdup(&s->pool, state_text(&s->state, job->array));
	if (job->active > 0) {
		spec.request = pool_strdup(&s->pool, state_text(&s->state, job->request));
		spec.queue = pool_strdup(&s->pool, job_queue(&s->state, job));
	}
	attempt(s,
		(struct record){ .type = types[below(COUNT(types))],
			.job = job->id,
			.cites = job->stamp,
			.spec = spec });
}

static void
meddle_with_run(struct stage *s)
{
	row_t row = below(2) ? s->state.root.live_runs.first : s->state.root.live_runs.last;
	const struct run *run = row != 0 ? state_run(&s->state, row) : &(struct run){ 0 };
	const struct change *offer = run_offer(&s->state, run);
	const struct record records[] = {
		{ .type = RECORD_GROW, .run = run->id, .count = 1 + below(2) },
		{ .type = RECORD_SHRINK, .run = run->id, .count = 1 },
		{ .type = RECORD_WITHDRAW, .run = run->id },
		{ .type = RECORD_ACCEPT, .cites = offer ? offer->id : 0 },
		{ .type = RECORD_DECLINE, .cites = offer ? offer->id : 0 },
		{ .type = RECORD_DRAIN, .node = "n0", .when = s->now + below(5) * HOUR },
		{ .type = RECORD_RESUME, .node = "n0" },
		{ .type = RECORD_CANCEL, .job = any_job(s) },
		{ .type = RECORD_REQUEUE, .job = any_job(s) },
	};

	attempt(s, records[below(COUNT(records))]);
}

static void
meddle_with_site(struct stage *s)
{
	const struct record records[] = {
		{ .type = RECORD_DOWN, .node = "n1", .cites = state_node(&s->state, 1)->hello },
		{ .type = RECORD_HELLO,
			.node = PICK("n1", "n2"),
			.value = PICK("boot", "another") },
		{ .type = RECORD_HELLO, .node = "n1", .value = "boot" },
		{ .type = RECORD_FORGET, .when = s->now },
	};

	attempt(s, records[below(COUNT(records))]);
}

static void
any_cluster(struct stage *s, unsigned seed, unsigned least_nodes)
{
	srandom(seed);
	stage_end(s);
	stage_begin(s, 0, 0);
	for (unsigned nodes = least_nodes + below(5); nodes-- > 0;)
		cluster_add(&s->state,
			(struct hardware){
				.cores = 2 + below(4), .mem = 8 << 20, .gpus = below(3) },
			below(2) ? "ib=A" : "ib=B", "");
	cluster_set(&s->state, "queues", "a,b");
	if (seed % 5 == 0)
		cluster_set(&s->state, "queues.b.nodes", "n[0-1]");
}

/* Beside what settle checks: limits hold, each waiting job has a reason, and all end. */
static void
sound(struct stage *s)
{
	for (unsigned seed = 1; seed <= 60; seed++) {
		any_cluster(s, seed, 3);
		cluster_set(&s->state, "limits.max_cores_per_user", seed % 2 ? "9" : "99");
		for (int step = 0; step < 60; step++) {
			submit_some(s, any_spec(s), 3, 4);
			meddle_with_run(s);
			play(s, below(2) ? below(3600) * SECOND : 0);
			EACH_LIVE_JOB (job, &s->state) {
				const struct user *user = state_user(&s->state, job->user);

				CHECK(seed % 2 == 0 || user->cores <= 9 || user->runs == 1);
				if (job->waiting > 0)
					explain(s, job->id);
			}
		}
		attempt(s, (struct record){ .type = RECORD_RESUME, .node = "n0" });
		play(s, 60 * DAY);
		CHECK(s->state.root.live_jobs.count == 0);
	}
}

/* Whatever comes later, the oldest job starts no later than it was told. */
static void
promises(struct stage *s)
{
	size_t made = 0;

	for (unsigned seed = 1; seed <= 60; seed++) {
		usec_t promised[STAGE_JOBS_MAX] = { 0 };

		any_cluster(s, seed, 3);
		cluster_set(&s->state, "scheduler.policy", "easy");
		for (int step = 0; step < 40; step++) {
			submit_some(s, any_plain_spec(s), 3, 4);
			play(s, below(3600) * SECOND);
			EACH_LIVE_JOB (job, &s->state)
				if (job->waiting > 0 && promised[job->id] <= 0)
					made += (promised[job->id] = explain(s, job->id)) > 0;
		}
		play(s, 60 * DAY);
		for (uint32_t id = 1; id <= s->state.root.last_job; id++)
			CHECK(started(s, id) != -1 &&
				(promised[id] <= 0 || started(s, id) <= promised[id]));
	}
	CHECK(made > 100);
}

/* Some of what a pass decides is lost, as when it is void, and the clock may be set back. */
static void
remembered(struct stage *s)
{
	size_t decided = 0;

	for (unsigned seed = 1; seed <= 12; seed++) {
		any_cluster(s, seed, 10);
		cluster_set(&s->state, "scheduler.policy", seed % 4 ? "default" : "easy");
		cluster_set(&s->state, "limits.max_cores_per_user", seed % 3 ? "999" : "12");
		for (int step = 0; step < 400; step++) {
			for (unsigned jobs = below(3); jobs-- > 0;)
				submit_some(s, any_spec(s), 70, 40);
			(below(2)                  ? meddle_with_job
					: below(8) ? meddle_with_run
						   : meddle_with_site)(s);
			s->now += below(50) == 0 ? -HOUR : below(2) * below(30) * MINUTE;
			if (below(2))
				report_all(s);
			stage_plan(s);
			for (size_t i = 0; i < s->plan.count; i++)
				decided += below(8) > 0 && attempt(s, s->plan.records[i]);
		}
	}
	CHECK(decided > 2000);
}

/* Plays jobs that are so many rows apart, and notes when each starts. */
static void
play_apart(struct stage *s, unsigned seed, uint32_t stride, usec_t *starts)
{
	uint32_t first;

	any_cluster(s, seed, 10);
	/* After so long a wait, none of the rest is overdue. */
	submit(s, 1, "select=1:host=n0", 0, 20 * DAY);
	first = 1 + submit(s, 1, "place=excl select=1:host=n0", 0, MINUTE);
	play(s, 21 * DAY);
	for (uint32_t i = 0, id = first; i < SCATTERED_JOBS; i++, id += stride) {
		struct spec spec = any_plain_spec(s);

		spec.priority = -(below(5) == 0);
		/* No two in a row are twins, which would be ranked together. */
		stage_apply(s,
			(struct record){ .type = RECORD_SUBMIT,
				.uid = 2 + i / 100 * 2 + i % 2,
				.spec = spec });
		s->lengths[id] = 1 + below(120) * MINUTE;
		for (uint32_t gap = 1; gap < stride; gap++) {
			stage_apply(s,
				(struct record){
					.type = RECORD_SUBMIT, .spec.request = "select=1" });
			stage_apply(s, (struct record){ .type = RECORD_CANCEL, .job = id + gap });
		}
		play(s, below(3) * MINUTE);
	}
	play(s, 30 * DAY);
	for (uint32_t i = 0; i < SCATTERED_JOBS; i++)
		starts[i] = started(s, first + i * stride);
	CHECK(s->state.root.live_jobs.count < SCATTERED_JOBS / 2);
}

/* With a bundle to each job, a bundle's bound is no more than that job's rank. */
static void
bundled(struct stage *s)
{
	usec_t together[SCATTERED_JOBS], apart[SCATTERED_JOBS];

	for (unsigned seed = 1; seed <= 2; seed++) {
		play_apart(s, seed, 1, together);
		play_apart(s, seed, BUNDLE_JOBS, apart);
		CHECK(memcmp(together, apart, sizeof apart) == 0);
	}
}

int
main(int argc, char *argv[])
{
	static const struct scene scenes[] = { { "sound", sound }, { "promises", promises },
		{ "remembered", remembered }, { "bundled", bundled } };

	return play_scene(scenes, COUNT(scenes), argv[argc > 0]);
}
