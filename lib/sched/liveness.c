#include "sched/liveness.h"
#include "model/settings.h"

bool
liveness_matters(const struct node *node)
{
	return !node->alps && node->hello != 0 && (node->up || node->first_share != 0);
}

bool
liveness_record(const struct state *state, uint32_t index, usec_t silence, struct record *record)
{
	const struct node *node = state_node(state, index);
	const char *limit = node->up ? "scheduler.node_timeout" : "scheduler.lost_timeout";

	if (silence == 0 || !liveness_matters(node) || silence < setting_number(state, limit))
		return false;
	*record = (struct record){ .type = node->up ? RECORD_DOWN : RECORD_LOSE,
		.node = node_name(state, index),
		.cites = node->hello,
		.reason = node->up ? "no heartbeat from its daemon" : NULL };
	return true;
}
