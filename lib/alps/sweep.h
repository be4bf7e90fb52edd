/* Finding what to release by hand: a job's reservations, or those that no job has. */
#ifndef CREEL_ALPS_SWEEP_H
#define CREEL_ALPS_SWEEP_H

#include "alps/release.h"
#include "alps/survey.h"
#include "model/job.h"
#include "spool/spool.h"

/* Starts as { 0 }. */
struct sweep {
	struct survey survey;
	struct release *releases;
	size_t count;
};

/* Adds a reservation, unless it is there. */
void sweep_add(struct sweep *sweep, struct release release);
/* Each takes the inventory, and adds what it finds. */
int sweep_orphans(
	struct sweep *sweep, struct spool *spool, struct apbasil *apbasil, struct error *e);
int sweep_job(struct sweep *sweep, struct spool *spool, struct apbasil *apbasil, struct job_id id,
	struct error *e);
/*
 * Frees the nodes that the job is giving back, as far as the sweep has seen ALPS let them go.
 * With no sweep, it frees them all on the caller's word.
 */
int sweep_vacate(const struct sweep *sweep, struct spool *spool, struct job_id id, struct error *e);
void sweep_free(struct sweep *sweep);

#endif
