/* What the policy remembers of the past. apply() keeps it, so it is whole numbers only. */
#ifndef CREEL_MODEL_USAGE_H
#define CREEL_MODEL_USAGE_H

#include "base/clock.h"

#define PAST_RUNS 16
#define LONGEST_WAIT_HALF_LIFE (365 * DAY)

struct run;
struct state;

/* An amount that halves with each half-life. */
struct fading {
	uint64_t amount;
	usec_t at;
};

struct past_run {
	usec_t length, limit;
	uint32_t cores;
};

/* Of one user. */
struct usage {
	struct fading used;              /* core-milliseconds */
	uint64_t runs;                   /* that were learnt from */
	struct past_run past[PAST_RUNS]; /* a ring: the next goes at runs % PAST_RUNS */
};

/* Of the whole cluster. */
struct history {
	struct fading used, longest_wait;
	usec_t usual_length; /* a moving mean of run times */
};

uint64_t fading_value(struct fading fading, usec_t half_life, usec_t now);

/* Each takes in a run: one that has just been made, and one that has just become final. */
void history_started(struct history *history, const struct state *state, const struct run *run);
void history_ended(struct history *history, struct usage *usage, const struct state *state,
	const struct run *run);

#endif
