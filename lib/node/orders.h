/* What a logbook must be told for its run to be as the state says. */
#ifndef CREEL_NODE_ORDERS_H
#define CREEL_NODE_ORDERS_H

#include "node/tenancy.h"

/* Stands for what the run holds: it differs after any resize, and is never 0. */
uint64_t run_size_mark(const struct state *state, const struct run *run);
/* Whether it holds the least that its job asked for, on nodes that are up. */
bool run_is_whole(const struct state *state, const struct run *run);
/* Adds the entries that the logbook lacks; mostly there are none. */
void orders_due(struct buf *out, const struct tenancy *tenancy, const struct host *host,
	const struct spool *spool);

#endif
