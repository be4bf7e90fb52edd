/* Who held which cores when, as the journal tells it. */
#ifndef CREEL_SIM_TIMELINE_H
#define CREEL_SIM_TIMELINE_H

#include "sim/account.h"

/* Neighbouring cores of one node, held by one run for a stretch of time. */
struct bar {
	usec_t from, to;
	uint32_t node, first_core, cores;
	uint32_t share_cores; /* all that the run had on the node */
	size_t tenancy;
	size_t previous; /* of the same run, counted from 1 */
};

struct tenancy {
	uint64_t run; /* first, as they are sought by it */
	uint32_t job, uid;
	const char *id, *name;
	size_t last_bar; /* counted from 1 */
};

struct timeline {
	const struct report *report;
	struct bar *bars;
	struct tenancy *tenancies;
	size_t bar_count, tenancy_count;
	struct pool pool;
};

void timeline_draw(FILE *stream, const struct timeline *timeline, const struct state *state);

#endif
