/* The rules of creel-policy(7) for jobs that change size, and random mixtures of every kind. */
#include "stage.h"

#define NODES(n) "place=scatter select=" #n ":ncpus=1"
#define ONE_TO_FOUR "nodes=1 max_nodes=4 select=1:ncpus=1"
#define TIMEOUT (10 * SECOND)

static uint32_t
size_of(const struct stage *s, uint32_t id)
{
	return run_of(s, id)->node_count;
}

static const struct change *
offer_to(const struct stage *s, uint32_t id)
{
	return run_offer(&s->state, run_of(s, id));
}

static uint32_t
submit_elastic(struct stage *s, enum offers offers)
{
	return submit_spec(
		s, 1, (struct spec){ .request = ONE_TO_FOUR, .offers = offers }, 100 * DAY);
}

static void
answer(struct stage *s, uint32_t id, enum record_type type)
{
	stage_apply(s, (struct record){ .type = type, .cites = offer_to(s, id)->id });
	settle(s);
}

static void
ask_to_grow(struct stage *s, uint32_t id, uint32_t count)
{
	stage_apply(s,
		(struct record){ .type = RECORD_GROW, .run = run_of(s, id)->id, .count = count });
}

static void
growth(struct stage *s)
{
	uint32_t grower, wide;

	stage_begin(s, 4, 1);
	grower = submit(s, 1, NODES(1), DAY, DAY);
	submit(s, 1, NODES(2), HOUR, HOUR);
	wide = submit(s, 2, NODES(3), HOUR, HOUR);
	play(s, MINUTE);
	ask_to_grow(s, grower, 1);
	play(s, HOUR);
	CHECK(size_of(s, grower) == 1 && started(s, wide) == HOUR);
	play(s, HOUR);
	CHECK(size_of(s, grower) == 2);
	cluster_set(&s->state, "limits.max_cores_per_user", "3");
	submit(s, 1, NODES(1), HOUR, HOUR);
	settle(s);
	ask_to_grow(s, grower, 1);
	play(s, HOUR - 1);
	CHECK(size_of(s, grower) == 2);
	play(s, 1);
	CHECK(size_of(s, grower) == 3);
}

static void
moldable(struct stage *s)
{
	stage_begin(s, 4, 1);
	submit(s, 1, ONE_TO_FOUR, 0, HOUR);
	submit(s, 1, NODES(1), 0, HOUR);
	settle(s);
	CHECK(size_of(s, 1) == 3 && size_of(s, 2) == 1);
	cluster_set(&s->state, "queues.batch.max_nodes", "2");
	submit(s, 1, ONE_TO_FOUR, 0, HOUR);
	play(s, HOUR);
	CHECK(size_of(s, 3) == 2);
}

static void
must_accept(struct stage *s)
{
	uint32_t pool, rigid;

	stage_begin(s, 4, 1);
	pool = submit_elastic(s, OFFERS_ACCEPT);
	settle(s);
	rigid = submit(s, 2, NODES(2), HOUR, HOUR);
	settle(s);
	CHECK(size_of(s, pool) == 4 && offer_to(s, pool)->count == 2 &&
		explain(s, rigid) == TIMEOUT);
	play(s, HOUR);
	CHECK(started(s, rigid) == TIMEOUT && size_of(s, pool) == 2);
	play(s, TIMEOUT);
	CHECK(size_of(s, pool) == 4);
	submit_elastic(s, OFFERS_ACCEPT);
	play(s, MINUTE);
	CHECK(size_of(s, pool) == 3);
}

static void
may_decline(struct stage *s)
{
	uint32_t pool, rigid;

	stage_begin(s, 4, 1);
	pool = submit_elastic(s, OFFERS_ASK);
	settle(s);
	rigid = submit(s, 2, NODES(1), HOUR, HOUR);
	settle(s);
	CHECK(offer_to(s, pool)->kind == CHANGE_SHRINK_OFFER && explain(s, rigid) == -1);
	answer(s, pool, RECORD_DECLINE);
	play(s, MINUTE - 1);
	CHECK(offer_to(s, pool) == NULL);
	play(s, 1);
	answer(s, pool, RECORD_ACCEPT);
	CHECK(started(s, rigid) == MINUTE);
	play(s, HOUR);
	CHECK(offer_to(s, pool)->kind == CHANGE_GROW_OFFER);
	play(s, TIMEOUT);
	CHECK(offer_to(s, pool) == NULL && size_of(s, pool) == 3);
}

static void
retraction(struct stage *s)
{
	uint32_t pool, rigid;

	stage_begin(s, 4, 1);
	submit(s, 2, NODES(2), HOUR, HOUR);
	submit(s, 2, NODES(1), MINUTE, MINUTE);
	pool = submit_elastic(s, OFFERS_ASK);
	play(s, MINUTE);
	CHECK(offer_to(s, pool)->kind == CHANGE_GROW_OFFER);
	rigid = submit(s, 2, NODES(3), HOUR, HOUR);
	settle(s);
	CHECK(offer_to(s, pool) == NULL);
	play(s, 2 * HOUR - MINUTE);
	CHECK(started(s, rigid) == HOUR);
	answer(s, pool, RECORD_ACCEPT);
	rigid = submit(s, 2, NODES(1), HOUR, HOUR);
	settle(s);
	CHECK(offer_to(s, pool)->kind == CHANGE_SHRINK_OFFER);
	stage_apply(s, (struct record){ .type = RECORD_CANCEL, .job = rigid });
	settle(s);
	CHECK(offer_to(s, pool) == NULL && size_of(s, pool) == 4);
}

static void
submit_any(struct stage *s, bool plain)
{
	static const char *const places[] = { "free", "scatter", "scatter:excl", "scatter:group=ib",
		"pack" };
	struct spec spec = { .queue = below(3) ? "a" : "b", .limit = (1 + below(6)) * HOUR };
	usec_t length = MINUTE + below(spec.limit / MINUTE) * MINUTE;
	struct error e;

	spec.request = pool_printf(&s->pool, "place=%s select=%u:ncpus=%u:mem=%umb:ngpus=%u",
		places[below(COUNT(places))], 1 + below(3), 1 + below(4), 1 + below(6),
		below(4) == 0);
	if (!plain && below(3) == 0) {
		spec.request = pool_printf(&s->pool, "nodes=%u max_nodes=5 select=1:ncpus=%u",
			1 + below(2), 1 + below(4));
		spec.offers = below(3);
	}
	if (!plain) {
		spec.limit *= below(5) > 0;
		spec.array = below(6) == 0 ? "1-5" : "";
		spec.throttle = below(3);
		spec.priority = -(below(5) == 0);
		spec.begin = below(9) == 0 ? s->now + HOUR : 0;
		if (s->state.root.last_job > 0 && below(8) == 0)
			spec.after = below(2)
				? "fail:1"
				: pool_printf(&s->pool, "ok:%u", s->state.root.last_job);
	}
	for (uint32_t copies = below(5) == 0 ? 4 : 1, uid = 1 + below(3); copies-- > 0;)
		if (plan_admit(&s->state, &spec, &e) == 0)
			submit_spec(s, uid, spec, length);
}

static void
any_cluster(struct stage *s, unsigned seed)
{
	srandom(seed);
	stage_end(s);
	stage_begin(s, 0, 0);
	for (unsigned nodes = 3 + below(5); nodes-- > 0;)
		cluster_add(&s->state,
			(struct hardware){
				.cores = 2 + below(4), .mem = 8 << 20, .gpus = below(3) },
			below(2) ? "ib=A" : "ib=B", "");
	cluster_set(&s->state, "queues", "a,b");
}

static void
meddle(struct stage *s)
{
	row_t row = below(2) ? s->state.root.live_runs.first : s->state.root.live_runs.last;
	const struct run *run = row != 0 ? state_run(&s->state, row) : NULL;
	const struct change *offer = run != NULL ? run_offer(&s->state, run) : NULL;
	const struct record records[] = {
		{ .type = RECORD_GROW, .run = run ? run->id : 0, .count = 1 + below(2) },
		{ .type = RECORD_SHRINK, .run = run ? run->id : 0, .count = 1 },
		{ .type = RECORD_ACCEPT, .cites = offer ? offer->id : 0 },
		{ .type = RECORD_DECLINE, .cites = offer ? offer->id : 0 },
		{ .type = RECORD_CANCEL, .job = s->state.root.last_job - below(9) },
		{ .type = RECORD_REQUEUE, .job = below(s->state.root.last_job) },
		{ .type = RECORD_DRAIN, .node = "n0", .when = s->now + below(5) * HOUR },
		{ .type = RECORD_RESUME, .node = "n0" },
	};
	struct record record = records[below(COUNT(records))];

	record.at = s->now;
	apply(&s->state, &record);
}

/* Beside what settle checks: limits hold, each waiting job has a reason, and all end. */
static void
mixture(struct stage *s)
{
	for (unsigned seed = 1; seed <= 60; seed++) {
		any_cluster(s, seed);
		cluster_set(&s->state, "limits.max_cores_per_user", seed % 2 ? "9" : "99");
		for (int step = 0; step < 60; step++) {
			submit_any(s, false);
			meddle(s);
			play(s, below(2) ? below(3600) * SECOND : 0);
			EACH_LIVE_JOB (job, &s->state) {
				CHECK(seed % 2 == 0 ||
					state_user(&s->state, job->user)->cores <= 9 ||
					state_user(&s->state, job->user)->runs == 1);
				if (job->waiting > 0)
					explain(s, job->id);
			}
		}
		apply(&s->state, &(struct record){ .type = RECORD_RESUME, .node = "n0" });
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

		any_cluster(s, seed);
		cluster_set(&s->state, "scheduler.policy", "easy");
		for (int step = 0; step < 40; step++) {
			submit_any(s, true);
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

int
main(int argc, char *argv[])
{
	static const struct scene scenes[] = { { "growth", growth }, { "moldable", moldable },
		{ "must-accept", must_accept }, { "may-decline", may_decline },
		{ "retraction", retraction }, { "mixture", mixture }, { "promises", promises } };

	return play_scene(scenes, COUNT(scenes), argv[argc > 0]);
}
