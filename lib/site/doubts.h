/* Settings that are each valid, but that can hardly be meant together. */
#ifndef CREEL_SITE_DOUBTS_H
#define CREEL_SITE_DOUBTS_H

#include "model/state.h"
#include "site/cluster.h"

/* A sentence for each. */
struct words settings_doubts(const struct state *state, struct pool *pool);
/* The same for a file that has not been loaded, into a spool with that state if there is one. */
struct words cluster_doubts(
	const struct cluster *cluster, const struct state *spool, struct pool *pool);

#endif
