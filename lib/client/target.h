/* What an id stands for: a plain job, a whole array, or one task of an array. */
#ifndef CREEL_CLIENT_TARGET_H
#define CREEL_CLIENT_TARGET_H

#include "base/units.h"
#include "model/job.h"

/* Points into the state. */
struct target {
	struct job_id id;
	const struct job *job;
	bool array; /* a whole one: it has no position or run of its own */
	uint32_t position;
	const struct run *run; /* the latest, or NULL */
};

int target_find(
	const struct state *state, struct job_id id, struct target *target, struct error *e);
enum job_state target_state(const struct state *state, const struct target *target);
/* What creel-wait exits with, once the state is final. */
int target_status(const struct state *state, const struct target *target);
/* These two are also for a final state. An array has the reason of its first failure. */
usec_t target_ended(const struct target *target);
const char *target_end_reason(const struct state *state, const struct target *target);
struct short_text id_text(struct job_id id); /* 7 or 7.3 */

static inline const char *
job_queue(const struct state *state, const struct job *job)
{
	return state_text(state, state_queue(state, job->queue)->name);
}

/* The id given or, for NULL, that of the job that this process is part of. */
int id_or_own(const char *text, struct job_id *id, struct error *e);

#endif
