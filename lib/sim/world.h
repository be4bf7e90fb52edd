/* The simulated cluster and its jobs. The policy sees the state, and none of the rest. */
#ifndef CREEL_SIM_WORLD_H
#define CREEL_SIM_WORLD_H

#include "model/apply.h"
#include "sim/sim.h"

/* The state takes a time of 0 for none. */
#define SIM_EPOCH DAY

struct sim_job {
	const struct swf_job *traced;
	struct spec spec;
	usec_t length;  /* at its traced size */
	uint32_t nodes; /* likewise, if it is malleable; else 0 */

	uint64_t run;
	uint32_t nodes_now;
	bool over;
	usec_t started, ends;
	usec_t working; /* since when, as it does nothing while it resizes */
	double left;    /* the part of its work that was left then */
};

struct world {
	const struct scenario *scenario;
	struct state state;
	usec_t now;
	uint64_t cores;
	uint32_t node_size;   /* of a pool */
	struct sim_job *jobs; /* in order of arrival, so that job 1 is the first */
	size_t count;
	struct pool pool;
};

/* Makes the cluster, and the jobs that it could run. */
int world_make(struct world *world, const struct trace *trace, struct error *e);
/* Applies a record, which must be accepted, and gives the verdict's id. */
int world_apply(struct world *world, struct record record, uint64_t *id, struct error *e);
/* How many times longer the job takes on so many nodes than on its traced size. */
double sim_job_stretch(const struct world *world, const struct sim_job *job, uint32_t nodes);
void world_free(struct world *world);

#endif
