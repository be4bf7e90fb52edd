/* The first entries of a logbook: all that a shepherd ever learns of its job. */
#ifndef CREEL_NODE_HEADING_H
#define CREEL_NODE_HEADING_H

#include "node/host.h"

void heading_format(struct buf *out, const struct host *host, const struct state *state,
	const struct share *share);

#endif
