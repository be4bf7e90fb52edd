/* Shares as records carry them, and the arithmetic of fitting them on nodes. */
#ifndef CREEL_MODEL_SHARE_H
#define CREEL_MODEL_SHARE_H

#include "model/state.h"

/* Adds one to a list: "n1:cores=2:chosen=0-1:mem=1024:gpus=0:ranks=2+n2:cores=1:excl=1". */
void share_format(struct buf *list, const struct state *state, const struct share *share);
/* Reads the share at *at and moves past it. False at the end, or on nonsense. */
bool share_next(const char **at, const struct state *state, struct share *share);

/* Whether the share fits on the node beside what is used. */
bool share_fits(const struct node *node, const struct share *used, const struct share *share);
void share_add(struct share *sum, const struct share *share);
void share_subtract(struct share *sum, const struct share *share);

/* Whether a drain has taken effect by this time. */
static inline bool
node_drained(const struct node *node, usec_t now)
{
	return node->drained && node->drain_at <= now;
}

/* Whether work may be placed on the node at this time. */
static inline bool
node_open(const struct node *node, usec_t now)
{
	return node->configured && node->up && !node_drained(node, now);
}

#endif
