/*
 * What spares a question about many jobs the reading of their rows. A cohort counts its jobs, a
 * tag is a job in 16 bytes, and subtotals, in totals.h, add up history. All of it follows from
 * the other rows, so no checkpoint holds it. state.h has the tables.
 */
#ifndef CREEL_MODEL_INDEX_H
#define CREEL_MODEL_INDEX_H

#include "model/state.h"

/*
 * A job's kind is its state, and whether that tells all about it and its tasks. It does not for
 * a special job: an array with a task that has left the queue, or a job that is being stopped,
 * or waits and has run before, or is queued with a begin time or a dependency. The others are
 * plain, and are single jobs or arrays. These make sets of kinds from sets of states.
 */
#define KINDS_SINGLE(states) (states)
#define KINDS_PLAIN(states) ((states) | (states) << JOB_STATES)
#define KINDS_SPECIAL(states) ((states) << 2 * JOB_STATES)
#define KINDS_OF(states) (KINDS_PLAIN(states) | KINDS_SPECIAL(states))
#define STATES_ALL ((1U << JOB_STATES) - 1)
#define STATES_LIVE ((1U << JOB_DONE) - 1)

static inline enum job_state
tag_state(const struct state *state, row_t job)
{
	return state_tag(state, job)->kind % JOB_STATES;
}

static inline const struct cohort *
tag_cohort(const struct state *state, row_t job)
{
	return state_cohort(state, state_tag(state, job)->cohort);
}

uint32_t cohort_size(const struct cohort *cohort, unsigned kinds);

/* Whether it is that name, or fits it as a pattern. Any does, for NULL. */
bool name_matches(const char *pattern, const char *name);

struct sieve {
	unsigned kinds;
	const bool *cohorts; /* for each by index, whether it is wanted; NULL for all */
	const char *name;    /* as for name_matches */
};

/* The jobs that pass, in order of id. The caller frees the array. */
const struct job **jobs_sift(const struct state *state, const struct sieve *sieve, size_t *count);

#endif
