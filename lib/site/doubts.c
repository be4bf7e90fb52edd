#include "site/doubts.h"
#include "base/units.h"
#include "describe/spmd.h"
#include "model/alps.h"
#include "model/apply.h"
#include "model/index.h"
#include "model/job.h"
#include "model/settings.h"
#include "sched/pset.h"

struct doubts {
	const struct state *state;
	struct pool *pool;
	const char *labels;
	struct words said;
};

#define DOUBT(doubts, ...) words_printf(&(doubts)->said, (doubts)->pool, __VA_ARGS__)

/* ALPS's nodes, and so their labels, may be yet to come. */
static void
doubt_group_key(struct doubts *doubts, const char *section)
{
	const char *key = pool_printf(doubts->pool, "%s.node_group_key", section);
	struct words labels = words_split(doubts->pool, setting_text(doubts->state, key), ",");

	for (size_t i = 0; i < labels.count && !alps_configured(doubts->state); i++)
		if (!list_has(doubts->labels, labels.word[i]) && !same(labels.word[i], "host"))
			DOUBT(doubts, "%s: no node has the label %s", key, labels.word[i]);
}

/* For a setting that is usually hours or days. */
static void
doubt_brief(struct doubts *doubts, const char *key)
{
	int64_t span = setting_number(doubts->state, key);

	if (span != -1 && span < MINUTE)
		DOUBT(doubts, "%s is only %s: a number with no unit is seconds", key,
			duration_text(span).text);
}

static void
doubt_scheduler(struct doubts *doubts)
{
	doubt_group_key(doubts, "scheduler");
	doubt_brief(doubts, "scheduler.max_age");
	doubt_brief(doubts, "scheduler.fair_share_half_life");
	if (setting_number(doubts->state, "scheduler.lost_timeout") <
		setting_number(doubts->state, "scheduler.node_timeout"))
		DOUBT(doubts,
			"scheduler.lost_timeout is under node_timeout, so a node's jobs are lost as soon as it is down");
}

static void
doubt_queue(struct doubts *doubts, const char *queue)
{
	const char *launcher = queue_text(doubts->state, queue, "spmd");
	int64_t longest = queue_number(doubts->state, queue, "max_time");
	struct spmd spmd;
	struct error e;

	doubt_group_key(doubts, pool_printf(doubts->pool, "queues.%s", queue));
	doubt_brief(doubts, pool_printf(doubts->pool, "queues.%s.max_time", queue));
	if (longest != -1 && queue_number(doubts->state, queue, "default_time") > longest)
		DOUBT(doubts,
			"queues.%s.default_time is over its max_time, so jobs must give a time",
			queue);
	if (launcher != NULL && spmd_resolve(doubts->state, launcher, &spmd, &e) == -1)
		DOUBT(doubts, "queues.%s.spmd: %s", queue, e.text);
}

/* Such as n1-n4. */
static void
doubt_node(struct doubts *doubts, const char *name)
{
	int stem = strcspn(name, DIGITS), digits = strspn(name + stem, DIGITS);
	const char *second = name + stem + digits;

	if (stem > 0 && *second++ == '-' && strncmp(second, name, stem) == 0 &&
		made_of(second + stem, DIGITS))
		DOUBT(doubts, "%s is the name of one node: a range is written %.*s[%.*s-%s]", name,
			stem, name, digits, name + stem, second + stem);
}

static void
doubt_stranded(struct doubts *doubts, const struct state *spool)
{
	for (uint32_t queue = 0; queue < state_queue_count(spool); queue++) {
		uint32_t jobs = 0;

		for (uint32_t i = 0; i < state_cohort_count(spool); i++)
			if (state_cohort(spool, i)->queue == queue)
				jobs += cohort_size(state_cohort(spool, i), KINDS_OF(STATES_LIVE));
		if (jobs > 0 &&
			!list_has(setting_text(doubts->state, "queues"), queue_name(spool, queue)))
			DOUBT(doubts,
				"there is no queue %s, but it has %u unfinished job%s: none will start until moved with creel-alter -q",
				queue_name(spool, queue), jobs, plural(jobs));
	}
}

static struct words
doubt_all(const struct state *state, const struct state *spool, struct pool *pool)
{
	struct placer *placer = placer_new(state);
	struct doubts doubts = { state, pool, .labels = site_labels(placer) };
	struct words queues = words_split(pool, setting_text(state, "queues"), ",");

	for (uint32_t i = 0; i < state_node_count(state); i++)
		if (state_node(state, i)->configured)
			doubt_node(&doubts, node_name(state, i));
	doubt_scheduler(&doubts);
	for (size_t i = 0; i < queues.count; i++)
		doubt_queue(&doubts, queues.word[i]);
	if (spool != NULL)
		doubt_stranded(&doubts, spool);
	placer_free(placer);
	return doubts.said;
}

struct words
settings_doubts(const struct state *state, struct pool *pool)
{
	return doubt_all(state, state, pool);
}

struct words
cluster_doubts(const struct cluster *cluster, const struct state *spool, struct pool *pool)
{
	struct words doubts;
	struct state state;

	state_init(&state);
	apply(&state, &(struct record){ .type = RECORD_SPOOL });
	for (size_t i = 0; i < cluster->count; i++)
		apply(&state, &cluster->records[i]);
	apply(&state, &(struct record){ .type = RECORD_CONFIG, .value = CLUSTER_FILE });
	doubts = doubt_all(&state, spool, pool);
	state_free(&state);
	return doubts;
}
