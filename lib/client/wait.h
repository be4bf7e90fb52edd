/* Waiting for jobs to end. */
#ifndef CREEL_CLIENT_WAIT_H
#define CREEL_CLIENT_WAIT_H

#include <stdio.h>

#include "client/select.h"
#include "spool/spool.h"

#define STATUS_TIMED_OUT 124

struct waiting {
	bool any;       /* one job's end is enough */
	usec_t timeout; /* or FOREVER */
	FILE *progress; /* where to draw a bar for many jobs, if it is a terminal; or NULL */

	/* The outcome. */
	struct job_id decided_by; /* the first id that failed or, for any, the first to end */
	struct error why;         /* what an exit status alone would not tell; often empty */
};

/* Returns the status for creel-wait to exit with, or -1. */
int jobs_wait(struct spool *spool, const struct ids *ids, struct waiting *waiting, struct error *e);

#endif
