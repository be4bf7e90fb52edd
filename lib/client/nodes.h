/* Nodes as users and operators see them. */
#ifndef CREEL_CLIENT_NODES_H
#define CREEL_CLIENT_NODES_H

#include "base/table.h"
#include "spool/spool.h"

enum node_state { NODE_IDLE, NODE_BUSY, NODE_DRAINING, NODE_DRAINED, NODE_DOWN, NODE_STATES };

extern const char *const node_state_names[NODE_STATES];

enum node_state node_state(const struct node *node, usec_t now);
/* The cores that a job could be given now. */
uint32_t node_free_cores(const struct node *node, usec_t now);
/* Adds why it takes no work, or is going to stop. */
void node_reason(struct buf *out, const struct state *state, const struct node *node, usec_t now);

static inline uint32_t
gpus_held(const struct node *node)
{
	return __builtin_popcountll(node->used.gpus);
}

/* Starts as { 0 }. */
struct nodes {
	uint32_t *index;
	size_t count;
};

/* Adds the nodes in these host lists or, if there is none, all. Fails for an unknown one. */
int nodes_find(const struct state *state, char *const *lists, struct nodes *found, struct error *e);
/* Appends a record like the model (a drain, resume or lose) for each. Fails if any is void. */
int nodes_act(struct spool *spool, const struct record *model, const struct nodes *nodes,
	struct error *e);
/* Returns once no job is left on them. Fails if one is resumed first. */
int nodes_await_drained(struct spool *spool, const struct nodes *nodes, struct error *e);
/* Fails for an unknown field. */
int nodes_list(FILE *stream, const struct state *state, const struct nodes *nodes,
	const struct table_options *options, struct error *e);

#endif
