/* Which of a job's nodes and cores a step's ranks get. */
#ifndef CREEL_LAUNCH_LAYOUT_H
#define CREEL_LAUNCH_LAYOUT_H

#include "sched/topology.h"
#include "spool/spool.h"

/* Which of a job's resources a step wants. 0 and NULL are "not said". */
struct wish {
	struct topology topology;
	bool ordered; /* topology.cyclic was said */
	uint32_t node_count, cores;
	const char *nodes; /* a host list */
};

/* What the run holds on this node, or NULL with an error. */
const struct share *share_on_node(
	const struct state *state, const struct run *run, const char *name, struct error *e);
/*
 * Lays ranks out on what the run holds. Cores that steps from this host are using are
 * avoided if there are enough others; those chosen are marked until *claims is closed.
 */
int layout_choose(const struct spool *spool, const struct run *run, const struct wish *wish,
	struct layout *layout, int *claims, struct pool *pool, struct error *e);

#endif
