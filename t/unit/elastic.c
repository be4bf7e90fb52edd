/* The rules of creel-policy(7) for jobs that change size. */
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
drain(struct stage *s, const char *node, usec_t when)
{
	stage_apply(s, (struct record){ .type = RECORD_DRAIN, .node = node, .when = when });
}

static void
drained(struct stage *s)
{
	uint32_t pool;

	stage_begin(s, 4, 1);
	pool = submit_spec(s, 1,
		(struct spec){ .request = "nodes=2 max_nodes=4 select=1:ncpus=1",
			.offers = OFFERS_ACCEPT },
		100 * DAY);
	settle(s);
	drain(s, "n0", 0);
	drain(s, "n1", 0);
	drain(s, "n2", s->now + HOUR);
	play(s, TIMEOUT);
	CHECK(same(state_text(&s->state, run_of(s, pool)->nodes), "n0,n2,n3"));
	play(s, HOUR);
	CHECK(same(state_text(&s->state, run_of(s, pool)->nodes), "n0,n3"));
	drain(s, "n3", 0);
	play(s, HOUR);
	CHECK(size_of(s, pool) == 2);
	stage_apply(s, (struct record){ .type = RECORD_RESUME, .node = "n1" });
	play(s, MINUTE);
	CHECK(same(state_text(&s->state, run_of(s, pool)->nodes), "n0,n1"));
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

int
main(int argc, char *argv[])
{
	static const struct scene scenes[] = { { "growth", growth }, { "moldable", moldable },
		{ "must-accept", must_accept }, { "may-decline", may_decline },
		{ "retraction", retraction }, { "drained", drained } };

	return play_scene(scenes, COUNT(scenes), argv[argc > 0]);
}
