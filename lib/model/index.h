/*
 * Counts and an index, so that choosing or adding up jobs need not read every job's row.
 * All of it follows from the other rows, so no checkpoint holds it. state.h has its tables.
 */
#ifndef CREEL_MODEL_INDEX_H
#define CREEL_MODEL_INDEX_H

#include "model/state.h"

/*
 * A job's kind is its state, and whether that tells all. A special job is an array, or is
 * being stopped, or waits and has run before, or is queued with a begin time or a dependency.
 * These make sets of kinds from sets of states, each of which is a bit.
 */
#define KINDS_PLAIN(states) (states)
#define KINDS_SPECIAL(states) ((states) << JOB_STATES)
#define KINDS_OF(states) (KINDS_PLAIN(states) | KINDS_SPECIAL(states))
#define STATES_ALL ((1U << JOB_STATES) - 1)
#define STATES_LIVE ((1U << JOB_DONE) - 1)

uint32_t cohort_size(const struct cohort *cohort, unsigned kinds);

struct sieve {
	unsigned kinds;
	const bool *cohorts; /* for each by index, whether it is wanted; NULL for all */
	const char *name;    /* or NULL; a few jobs with other names pass too */
};

/* The jobs that pass, in order of id. The caller frees the array. */
const struct job **jobs_sift(const struct state *state, const struct sieve *sieve, size_t *count);

#endif
