/* Releasing by hand: reservations by id, a job's, or those that no job has. */
#ifndef CREEL_ALPS_SWEEP_H
#define CREEL_ALPS_SWEEP_H

#include "alps/release.h"
#include "alps/survey.h"
#include "model/job.h"
#include "spool/spool.h"

/* Starts as { 0 }. With neither a job nor orphans, it is about those added, and needs no spool. */
struct sweep {
	struct job_id job; /* what it is giving back; its nodes are then freed */
	bool force;        /* free them without asking ALPS */
	bool orphans;
	bool dry_run; /* only find them */

	struct release *releases;
	size_t count;
	struct survey survey;
};

/* Adds a reservation, unless it is there. */
void sweep_add(struct sweep *sweep, struct release release);
/* Finds and releases, showing each attempt. A release that fails is no failure of this call. */
int sweep_run(struct sweep *sweep, const struct conf *conf, release_observer *observer,
	void *context, struct error *e);
void sweep_free(struct sweep *sweep);

#endif
