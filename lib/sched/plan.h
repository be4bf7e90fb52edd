/*
 * The scheduler: a pure function from the state to the records that should follow it.
 * creel-policy(7) gives the rules.
 */
#ifndef CREEL_SCHED_PLAN_H
#define CREEL_SCHED_PLAN_H

#include "sched/place.h"

/* What a pass has seen outside the journal. */
struct observations {
	const usec_t *silence; /* for each node, how long its heartbeat has stood still; or NULL */
};

/* Starts as { 0 }, and may be used for pass after pass over one state. */
struct plan {
	struct record *records; /* their strings last until the next pass */
	size_t count;
	usec_t wake; /* when time alone next calls for a pass; FOREVER if never */
	struct planner *planner;
};

void plan(
	struct plan *plan, const struct state *state, const struct observations *seen, usec_t now);
/* Readies plan_explain without a pass, at a cost that does not grow with the queue. */
void plan_glance(struct plan *plan, const struct state *state, usec_t now);
/*
 * After a pass or a glance, and before the state changes: adds why the job waits, and returns
 * when it should start, or 0 if that is unknown.
 */
usec_t plan_explain(const struct plan *plan, const struct job *job, struct buf *why);
/* Refuses a job that its queue's limits or the configured nodes could never let run. */
int plan_admit(const struct state *state, const struct spec *spec, struct error *e);
/* The same, for one who has more to ask of a placer. */
int plan_admit_by(
	struct placer *placer, const struct state *state, const struct spec *spec, struct error *e);
/* Likewise for a request to grow by so many nodes. */
int plan_admit_growth(
	const struct state *state, const struct run *run, uint32_t count, struct error *e);
void plan_free(struct plan *plan);

#endif
