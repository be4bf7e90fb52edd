/* Replays a trace through plan() and apply(). It plays the users and the nodes, and no more. */
#ifndef CREEL_SIM_SIM_H
#define CREEL_SIM_SIM_H

#include "sim/swf.h"
#include "site/cluster.h"

#define SIM_NODES_MAX 10000 /* with malleable jobs */

struct scenario {
	uint32_t processors;           /* of one pool... */
	const struct cluster *cluster; /* ...or else a site's nodes, queues and settings */
	const char *policy;            /* NULL leaves it to those */

	double malleable; /* the part of the jobs that take offers */
	double range;     /* they run on from 1/range to range times their size */
	double serial;    /* Amdahl's law: the part of their time that more nodes do not shorten */
	usec_t resize_cost;
};

/* Times are in seconds. */
struct figures {
	size_t jobs, dropped, resizes;
	double mean_wait, p99_wait, max_wait, mean_response, mean_bsld, utilisation;
};

int simulate(const struct scenario *scenario, const struct trace *trace, struct figures *figures,
	struct error *e);

#endif
