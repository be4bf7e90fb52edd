/* The rules of creel-policy(7) for rigid jobs, each over hours or days of played time. */
#include "stage.h"

#define ONE "select=1:ncpus=1"
#define TWO "select=1:ncpus=2"
#define FOUR "select=1:ncpus=4"

enum { ANN = 1, BOB, CY };

static void
backfill(struct stage *s)
{
	uint32_t wide, late, brief;

	stage_begin(s, 1, 4);
	submit(s, ANN, TWO, 2 * HOUR, 2 * HOUR);
	wide = submit(s, ANN, FOUR, HOUR, HOUR);
	late = submit(s, BOB, ONE, 3 * HOUR, HOUR);
	brief = submit(s, BOB, ONE, HOUR, HOUR);
	settle(s);
	CHECK(started(s, brief) == 0 && explain(s, wide) == 2 * HOUR);
	CHECK(waits_because(s, wide, "reserved for it") &&
		waits_because(s, late, "would delay job 2"));
	play(s, DAY);
	CHECK(started(s, wide) == 2 * HOUR && started(s, late) == 3 * HOUR);
}

/* The first job waits for something other than cores; the second would take it, the third not. */
static void
reserve_beside(struct stage *s, const char *running, const char *requests[3])
{
	uint32_t ids[3];

	submit(s, ANN, running, HOUR, HOUR);
	for (int i = 0; i < 3; i++)
		ids[i] = submit(s, ANN, requests[i], DAY, DAY);
	play(s, 2 * HOUR);
	CHECK(started(s, ids[0]) == HOUR && started(s, ids[1]) == -1 && started(s, ids[2]) == 0);
}

static void
memory(struct stage *s)
{
	stage_begin(s, 0, 0);
	cluster_add(&s->state, (struct hardware){ .cores = 8, .mem = 8 << 20 }, "", "");
	reserve_beside(s, ONE ":mem=4mb",
		(const char *[]){ ONE ":mem=7mb", ONE ":mem=2mb", ONE ":mem=1mb" });
}

static void
gpus(struct stage *s)
{
	stage_begin(s, 0, 0);
	cluster_add(&s->state, (struct hardware){ .cores = 8, .gpus = 2 }, "", "");
	reserve_beside(s, ONE ":ngpus=1", (const char *[]){ ONE ":ngpus=2", ONE ":ngpus=1", ONE });
}

static void
sets(struct stage *s)
{
	stage_begin(s, 0, 0);
	for (int i = 0; i < 3; i++)
		cluster_add(
			&s->state, (struct hardware){ .cores = 1 }, i < 2 ? "ib=A" : "ib=B", "");
	reserve_beside(s, ONE ":host=n0",
		(const char *[]){ "place=scatter:group=ib select=2:ncpus=1", ONE ":ib=A", ONE });
}

static void
drain(struct stage *s)
{
	uint32_t endless, late, brief, second;

	stage_begin(s, 1, 1);
	stage_apply(s,
		(struct record){ .type = RECORD_DRAIN, .node = "n0", .when = s->now + 3 * HOUR });
	endless = submit(s, ANN, ONE, 0, HOUR);
	late = submit(s, ANN, ONE, 4 * HOUR, HOUR);
	brief = submit(s, ANN, ONE, 2 * HOUR, 2 * HOUR);
	second = submit(s, ANN, ONE, 2 * HOUR, 2 * HOUR);
	settle(s);
	CHECK(explain(s, second) == -1);
	play(s, 150 * MINUTE);
	CHECK(waits_because(s, late, "drain"));
	play(s, DAY);
	CHECK(started(s, brief) == 0 && started(s, second) == -1 && started(s, endless) == -1);
	stage_apply(s, (struct record){ .type = RECORD_RESUME, .node = "n0" });
	play(s, DAY);
	CHECK(s->state.root.live_jobs.count == 0);
}

/* Small jobs keep coming, and never all end at once. Returns the wait of a wide one among them. */
static usec_t
wait_in_stream(struct stage *s, struct spec small, struct spec wide, int hours)
{
	uint32_t id = 0;

	for (int tick = 0; tick < 6 * hours && (id == 0 || started(s, id) == -1); tick++) {
		if (tick == 30)
			id = submit_spec(s, ANN, wide, MINUTE);
		submit_spec(s, BOB, small, (25 + tick % 7) * MINUTE);
		play(s, 10 * MINUTE);
	}
	CHECK(started(s, id) != -1);
	return run_of(s, id)->started - job_find(&s->state, id)->submitted;
}

static void
stream(struct stage *s)
{
	stage_begin(s, 1, 4);
	CHECK(wait_in_stream(s, (struct spec){ .request = ONE, .limit = HOUR },
		      (struct spec){ .request = FOUR, .limit = DAY }, 24) < 2 * HOUR);
}

static void
stream_without_limits(struct stage *s)
{
	stage_begin(s, 1, 4);
	CHECK(wait_in_stream(s, (struct spec){ .request = ONE }, (struct spec){ .request = FOUR },
		      24) < HOUR);
}

static void
endless_neighbour(struct stage *s)
{
	stage_begin(s, 2, 4);
	submit(s, CY, ONE, 0, 1000 * DAY);
	wait_in_stream(s, (struct spec){ .request = ONE }, (struct spec){ .request = FOUR }, 24);
}

static void
stream_at_limit(struct stage *s)
{
	stage_begin(s, 1, 16);
	cluster_set(&s->state, "queues.batch.max_cores", "4");
	wait_in_stream(s, (struct spec){ .request = ONE, .limit = HOUR },
		(struct spec){ .request = FOUR, .limit = DAY }, 24);
}

static void
priority(struct stage *s)
{
	usec_t wait;

	stage_begin(s, 1, 4);
	cluster_set(&s->state, "scheduler.max_age", "36000000000");
	wait = wait_in_stream(s, (struct spec){ .request = ONE, .limit = HOUR },
		(struct spec){ .request = FOUR, .limit = HOUR, .priority = -1 }, 24);
	CHECK(wait >= 10 * HOUR && wait < 11 * HOUR);
}

static void
stuck_job(struct stage *s)
{
	stage_begin(s, 2, 4);
	stage_apply(s, (struct record){ .type = RECORD_DRAIN, .node = "n1" });
	for (int i = 1; i < 100; i++)
		submit(s, CY, ONE ":host=n1", i * MINUTE, MINUTE);
	wait_in_stream(s, (struct spec){ .request = ONE, .limit = HOUR },
		(struct spec){ .request = FOUR, .limit = DAY }, 48);
}

static void
flood_of(struct stage *s, struct spec spec, int jobs)
{
	uint32_t late;

	for (int i = 0; i < jobs; i++)
		submit_spec(s, ANN, spec, HOUR);
	play(s, 10 * HOUR + MINUTE);
	late = submit(s, BOB, ONE, spec.limit, HOUR);
	play(s, HOUR);
	CHECK(started(s, late) == 11 * HOUR);
}

static void
flood(struct stage *s)
{
	stage_begin(s, 1, 4);
	flood_of(s, (struct spec){ .request = ONE, .limit = HOUR }, 1000);
	stage_end(s);
	stage_begin(s, 1, 1);
	flood_of(s, (struct spec){ .request = ONE, .array = "1-10000" }, 1);
	stage_end(s);
	stage_begin(s, 1, 4);
	flood_of(s, (struct spec){ .request = FOUR, .limit = HOUR }, 100);
}

/* Cy's job is next in turn, and cannot start: its node is drained. */
static void
turn_passed_on(struct stage *s)
{
	stage_begin(s, 2, 1);
	stage_apply(s, (struct record){ .type = RECORD_DRAIN, .node = "n1" });
	for (int i = 0; i < 1000; i++)
		submit(s, ANN, ONE, HOUR, HOUR);
	play(s, MINUTE);
	submit(s, CY, ONE ":host=n1", MINUTE, MINUTE);
	play(s, 10 * HOUR);
	submit(s, BOB, ONE, HOUR, HOUR);
	play(s, HOUR);
	CHECK(started(s, 1002) == 11 * HOUR);
}

/* Bob's twins get a turn each, whether they are one candidate or lie in two bundles. */
static void
turn_for_each(struct stage *s)
{
	for (uint32_t first = 10 * BUNDLE_JOBS - 2; first <= 10 * BUNDLE_JOBS; first++) {
		stage_end(s);
		stage_begin(s, 1, 8);
		for (uint32_t id = 1; id < first; id++)
			submit(s, ANN, ONE, HOUR, HOUR);
		play(s, 10 * HOUR + MINUTE);
		submit(s, BOB, ONE, HOUR, HOUR);
		submit(s, BOB, ONE, HOUR, HOUR);
		play(s, HOUR);
		CHECK(started(s, first) == 11 * HOUR && started(s, first + 1) == 11 * HOUR);
	}
}

/* A wait of days has been known, so jobs that have waited for an hour are far from overdue. */
static void
season(struct stage *s)
{
	stage_begin(s, 1, 1);
	submit(s, CY, ONE, 3 * DAY, 3 * DAY);
	submit(s, CY, ONE, MINUTE, MINUTE);
	play(s, 100 * DAY);
}

/* Which of two users goes first, when they ask for the same, in this order, on a busy cluster. */
static uint32_t
first_of(struct stage *s, uint32_t a, uint32_t b)
{
	uint32_t first, second;

	submit(s, CY, ONE, HOUR, HOUR);
	settle(s);
	first = submit(s, a, ONE, HOUR, HOUR);
	second = submit(s, b, ONE, HOUR, HOUR);
	play(s, 4 * HOUR);
	return started(s, first) < started(s, second) ? a : b;
}

static void
fair_share(struct stage *s)
{
	season(s);
	for (int i = 0; i < 40; i++)
		submit(s, ANN, ONE, HOUR, HOUR);
	play(s, 2 * DAY);
	CHECK(first_of(s, ANN, BOB) == BOB);
	play(s, 70 * DAY);
	submit(s, BOB, ONE, HOUR, HOUR);
	play(s, HOUR);
	CHECK(first_of(s, BOB, ANN) == ANN);
}

static void
learning(struct stage *s)
{
	season(s);
	/* Bob has used more in all, but his jobs with this limit end early. */
	submit(s, BOB, ONE, 5 * HOUR, 5 * HOUR);
	play(s, DAY);
	for (int i = 0; i < 3; i++) {
		submit(s, ANN, ONE, HOUR, HOUR);
		submit(s, BOB, ONE, HOUR, MINUTE);
	}
	play(s, DAY);
	CHECK(first_of(s, ANN, BOB) == BOB);
}

static void
limits(struct stage *s)
{
	static const char *const keys[] = { "limits.max_running_per_user",
		"limits.max_cores_per_user", "limits.max_gpus_per_user",
		"queues.batch.max_running_per_user", "queues.batch.max_cores_per_user",
		"queues.batch.max_running", "queues.batch.max_cores" };

	for (size_t i = 0; i < COUNT(keys); i++) {
		struct spec spec = { .request = ONE ":ngpus=1", .array = "1-5" };

		stage_end(s);
		stage_begin(s, 0, 0);
		cluster_add(&s->state, (struct hardware){ .cores = 8, .gpus = 8 }, "", "");
		cluster_set(&s->state, keys[i], "2");
		submit_spec(s, ANN, spec, HOUR);
		submit_spec(s, BOB, spec, HOUR);
		settle(s);
		CHECK(s->state.root.live_runs.count == (strstr(keys[i], "per_user") ? 4 : 2));
		CHECK(waits_because(s, 2, keys[i]));
		play(s, DAY);
		CHECK(s->state.root.live_jobs.count == 0);
	}
}

int
main(int argc, char *argv[])
{
	static const struct scene scenes[] = { { "backfill", backfill }, { "memory", memory },
		{ "gpus", gpus }, { "sets", sets }, { "drain", drain }, { "stream", stream },
		{ "stream-without-limits", stream_without_limits },
		{ "endless-neighbour", endless_neighbour }, { "stream-at-limit", stream_at_limit },
		{ "priority", priority }, { "stuck-job", stuck_job }, { "flood", flood },
		{ "turn-passed-on", turn_passed_on }, { "turn-for-each", turn_for_each },
		{ "fair-share", fair_share }, { "learning", learning }, { "limits", limits } };

	return play_scene(scenes, COUNT(scenes), argv[argc > 0]);
}
