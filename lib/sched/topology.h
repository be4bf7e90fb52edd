/* Where each rank of a job or step runs: one answer for allocation, launch and --dry-run. */
#ifndef CREEL_SCHED_TOPOLOGY_H
#define CREEL_SCHED_TOPOLOGY_H

#include "model/request.h"
#include "model/state.h"

struct rank {
	uint32_t node;
	uint32_t share;       /* its position among those given */
	uint32_t local;       /* its number among the ranks of that node */
	uint32_t socket;      /* of its first core */
	uint32_t threads;     /* for OMP_NUM_THREADS; 0 if the request does not say */
	struct coreset cores; /* to bind it to; empty if the node's are not told apart */
};

struct layout {
	struct rank *ranks; /* in the order of their numbers */
	uint32_t count;
};

/* Lays out as many ranks on each share as it says. The layout lives in the pool. */
struct layout topology_layout(const struct state *state, const struct request *request,
	const struct share *shares, size_t count, struct pool *pool);
/*
 * For a step with a topology of its own: sets the ranks of a run's shares anew, evenly or on the
 * fewest, or names the numbers that clash. With no number of processes, each gets all that it
 * holds. Lay the step out with its topology in the request.
 */
int topology_spread(const struct state *state, const struct topology *topology,
	struct share *shares, size_t count, bool evenly, struct error *e);
/* Adds a picture, in lines: each machine, its sockets, and the ranks on their cores. */
void topology_draw(struct buf *out, const struct state *state, const struct layout *layout);

/* The most ranks that these of a node's cores hold, with no bound broken. */
uint32_t topology_room(const struct topology *topology, const struct hardware *has,
	const struct coreset *cores, uint32_t core_count);
/* Chooses the share's cores among the free ones: where its ranks will sit, and then others. */
void topology_choose(const struct topology *topology, const struct hardware *has,
	const struct coreset *free, struct share *share);

#endif
