/* From what a user asked for to a step: what runs, and where. */
#ifndef CREEL_LAUNCH_ARRANGE_H
#define CREEL_LAUNCH_ARRANGE_H

#include "launch/step.h"
#include "sched/topology.h"

/* Which of a job's resources a step wants. 0 and NULL are "not said". */
struct wish {
	struct topology topology;
	bool ordered; /* topology.cyclic was said */
	uint32_t node_count, cores;
	const char *nodes; /* a host list */
};

/* "master : -n 3 worker", taken apart. A count of 0 is "not said". */
struct programs {
	struct words *commands;
	uint32_t *counts;
	uint32_t count;
	uint32_t least; /* processes that give each command its share, if there are several */
};

/* Unless literal, splits at each ":". Counts in the words bear on *processes, which is -n. */
int programs_parse(struct programs *programs, struct pool *pool, const struct words *words,
	bool literal, uint32_t *processes, struct error *e);

/* What the run holds on this node, or NULL with an error. */
const struct share *share_on_node(
	const struct state *state, const struct run *run, const char *name, struct error *e);
/*
 * Lays ranks out on what the run holds. Cores that steps from this host are using are
 * avoided if there are enough others; those chosen are marked until *claims is closed.
 */
int step_lay_out(const struct spool *spool, const struct run *run, const struct wish *wish,
	struct layout *layout, int *claims, struct pool *pool, struct error *e);

/* Starts a step with this process's environment, directory and umask, and no ranks. */
int step_begin(struct step *step, const struct state *state, uint64_t run, struct error *e);
/* Gives it its ranks, and an address if any is on another machine. */
int step_populate(struct step *step, const struct spool *spool, const struct layout *layout,
	const struct programs *programs, struct error *e);

#endif
