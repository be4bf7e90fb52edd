/* Which of the runs that have been given this node may begin on it now. */
#ifndef CREEL_NODE_ARRIVALS_H
#define CREEL_NODE_ARRIVALS_H

#include "node/tenancy.h"

/* Admits them, the oldest first. Returns when to call again for those that have to wait. */
usec_t arrivals_admit(struct tenancies *tenancies, const struct host *host, struct spool *spool,
	const struct node *node);

#endif
