/* What a planner keeps between passes, and how it bundles jobs, change nothing that it decides. */
#include "stage.h"

#define PICK(...) ((const char *[]){ __VA_ARGS__ })[below(COUNT(((const char *[]){ __VA_ARGS__ })))]

enum { SEEDS = 12, STEPS = 400, SCATTERED_JOBS = 300 };

/* It may be void. */
static void
attempt(struct stage *s, struct record record)
{
	record.at = s->now;
	apply(&s->state, &record);
}

static uint32_t
any_job(const struct stage *s)
{
	uint32_t last = s->state.root.last_job, age = below(2) ? 20 : last;

	return last - below(MIN(last, age) + 1);
}

static struct spec
any_spec(struct stage *s)
{
	return (struct spec){
		.request = PICK("select=1:ncpus=1", "select=1:ncpus=2:mem=4mb", "select=1:ncpus=4",
			"select=1:ncpus=1:ngpus=1", "place=scatter:group=ib select=2:ncpus=2",
			"place=scatter:excl select=3:ncpus=1",
			"nodes=1 max_nodes=3 select=1:ncpus=1"),
		.queue = PICK("a", "b"),
		.array = below(12) == 0 ? "1-5" : "",
		.throttle = below(3),
		.after = below(6) > 0 ? ""
				      : pool_printf(&s->pool, "%s:%u",
						PICK("ok", "any", "fail", "start"), any_job(s)),
		.limit = below(9) * HOUR,
		.begin = below(12) == 0 ? s->now + below(9) * HOUR : 0,
		.priority = below(8) == 0 ? -1 : 0,
		.offers = below(30) == 0 ? OFFERS_ACCEPT : OFFERS_NONE,
		.rerun = below(2),
	};
}

static void
submit_some(struct stage *s)
{
	struct record record = { .type = RECORD_SUBMIT, .uid = 1 + below(70), .spec = any_spec(s) };

	for (unsigned twins = below(10) == 0 ? below(80) : 1;
		twins-- > 0 && s->state.root.last_job + 1 < STAGE_JOBS_MAX;) {
		attempt(s, record);
		s->lengths[s->state.root.last_job] = 1 + below(120) * MINUTE;
	}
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
meddle_with_site(struct stage *s)
{
	uint32_t index = below(state_node_count(&s->state));
	const char *node = pool_printf(&s->pool, "n%u", index);
	row_t last = s->state.root.live_runs.last;
	uint64_t run = last != 0 ? state_run(&s->state, last)->id : 0;
	const struct record records[] = {
		{ .type = RECORD_GROW, .run = run, .count = 1 },
		{ .type = RECORD_SHRINK, .run = run, .count = 1 },
		{ .type = RECORD_WITHDRAW, .run = run },
		{ .type = RECORD_DRAIN, .node = "n0", .when = s->now + below(5) * HOUR },
		{ .type = RECORD_RESUME, .node = "n0" },
		{ .type = RECORD_DOWN, .node = "n1", .cites = state_node(&s->state, 1)->hello },
		{ .type = RECORD_HELLO, .node = "n1", .value = "boot" },
		{ .type = RECORD_HELLO, .node = node, .value = PICK("boot", "another") },
		{ .type = below(8) == 0 ? RECORD_FORGET : RECORD_RESUME, .when = s->now },
	};

	attempt(s, records[below(COUNT(records))]);
}

static void
any_cluster(struct stage *s, unsigned seed)
{
	srandom(seed);
	stage_end(s);
	stage_begin(s, 0, 0);
	for (int i = 0; i < 12; i++)
		cluster_add(&s->state,
			(struct hardware){ .cores = 4 + i % 2, .mem = 8 << 20, .gpus = i / 8 },
			i % 3 ? "ib=A" : "ib=B", "");
	cluster_set(&s->state, "queues", "a,b");
	cluster_set(&s->state, "scheduler.policy", seed % 4 ? "default" : "easy");
	if (seed % 3 == 0)
		cluster_set(&s->state, "limits.max_cores_per_user", "12");
}

/* Some of what a pass decides is lost, as when it is void, and the clock may be set back. */
static void
remembered(struct stage *s)
{
	size_t decided = 0;

	for (unsigned seed = 1; seed <= SEEDS; seed++) {
		any_cluster(s, seed);
		for (int step = 0; step < STEPS; step++) {
			for (unsigned events = below(5); events-- > 0;)
				(below(2)                  ? submit_some
						: below(3) ? meddle_with_job
							   : meddle_with_site)(s);
			s->now += below(50) == 0 ? -HOUR : below(2) * below(30) * MINUTE;
			if (below(2))
				report_all(s);
			stage_plan(s);
			for (size_t i = 0; i < s->plan.count; i++, decided++)
				if (below(8) > 0)
					attempt(s, s->plan.records[i]);
		}
	}
	CHECK(decided > SEEDS * STEPS / 2);
}

/* Plays jobs that are so many rows apart, and notes when each starts. */
static void
play_apart(struct stage *s, unsigned seed, uint32_t stride, usec_t *starts)
{
	uint32_t first;

	any_cluster(s, seed);
	/* After so long a wait, none of the rest is overdue. */
	submit(s, 1, "place=scatter:excl select=12", 0, 20 * DAY);
	first = 1 + submit(s, 1, "select=1", 0, MINUTE);
	play(s, 21 * DAY);
	for (uint32_t i = 0, id = first; i < SCATTERED_JOBS; i++, id += stride) {
		struct spec spec = any_spec(s);

		spec.after = NULL;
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
		CHECK((starts[i] = started(s, first + i * stride)) != -1);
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
	static const struct scene scenes[] = { { "remembered", remembered },
		{ "bundled", bundled } };

	return play_scene(scenes, COUNT(scenes), argv[argc > 0]);
}
