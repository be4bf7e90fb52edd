/* The cluster in Prometheus's text format. */
#ifndef CREEL_CLIENT_METRICS_H
#define CREEL_CLIENT_METRICS_H

#include "client/nodes.h"

/* Adds gauges for these nodes, and for every queue. */
void metrics_format(
	struct buf *out, const struct state *state, const struct nodes *nodes, usec_t now);

#endif
