/* A job as qstat -f and qselect see it. */
#ifndef CREEL_PBS_JOB_H
#define CREEL_PBS_JOB_H

#include "base/people.h"
#include "client/facts.h"
#include "pbs/attributes.h"
#include "pbs/pbs.h"

/* What a report on many jobs keeps from one to the next. Starts as { 0 } but for the first two. */
struct pbs_view {
	const struct spool *spool;
	usec_t now;
	bool variables; /* read the caller's own jobs' bodies, for Variable_List */
	struct explainer explainer;
	struct people people;
};

void pbs_job_attributes(
	struct attributes *attributes, struct pbs_view *view, const struct target *target);
/* Only those that qselect can test, which are what its owner asked for. */
void pbs_job_wishes(
	struct attributes *attributes, const struct pbs_view *view, const struct target *target);
/* u, s or n */
const char *pbs_hold_type(const struct pbs_view *view, const struct target *target);
/* Adds n1/0*4+n2/0*4, or nothing if it has not started. */
void pbs_exec_host(struct buf *out, const struct state *state, const struct target *target);
/* Adds its comment, and returns its expected start or 0. */
usec_t pbs_comment(struct buf *out, struct pbs_view *view, const struct target *target);
void pbs_view_free(struct pbs_view *view);

#endif
