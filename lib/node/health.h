/* Runs the site's health check now and then, without holding up the daemon. */
#ifndef CREEL_NODE_HEALTH_H
#define CREEL_NODE_HEALTH_H

#include "node/host.h"

/* Starts as { 0 }. */
struct health {
	pid_t checker; /* 0 between checks */
	usec_t due;
	bool known;
	bool fresh;           /* no record has followed from the last check yet */
	struct error *shared; /* where the checker leaves its finding */
	struct error fault;   /* empty if all is well */
};

/* Starts a check if one is due. Returns when to call again. */
usec_t health_tend(struct health *health, const struct host *host, const struct conf *conf);
/* For when the checker has been reaped. */
void health_collect(struct health *health, int wait_status, const struct conf *conf);
void health_free(struct health *health);

#endif
