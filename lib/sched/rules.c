/* Reads the site's settings into the rules of a pass. */
#include <inttypes.h>

#include "base/text.h"
#include "model/alps.h"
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

struct queue_rules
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
	rules->least_silence = MIN(setting_number(state, "scheduler.node_timeout"),
		setting_number(state, "scheduler.lost_timeout"));
	rules->alps = alps_configured(state);
	rules->site_stamp = state->root.site_stamp;
	rules->queue_count = state_queue_count(state);
	rules->queues = xreallocarray(rules->queues, rules->queue_count, sizeof *rules->queues);
	rules->limited = false;
	for (uint32_t i = 0; i < rules->queue_count; i++) {
		rules->queues[i] = queue_rules_read(state, queue_name(state, i));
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
		rules->queues[i].name = queue_name(state, i);
}

void
limit_format(struct buf *why, const struct queue_rules *queue, int scope, int measure)
{
	if (scope != OF_USER)
		buf_printf(why, "queues.%s.", queue->name);
	buf_printf(why, "%s is %" PRId64, limit_keys[scope][measure], queue->most[scope][measure]);
}
