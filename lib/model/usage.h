/* What the policy remembers of each user. apply() keeps it, so it is whole numbers only. */
#ifndef CREEL_MODEL_USAGE_H
#define CREEL_MODEL_USAGE_H

#include "base/clock.h"

struct job;
struct run;
struct state;

struct usage {
	usec_t last_run_time;
};

/* How long a job that is being submitted or altered is likely to run; 0 if unknown. */
usec_t usage_predict(const struct usage *usage, const struct job *job);
/* Takes in a run that has just become final. */
void usage_ended(struct usage *usage, const struct state *state, const struct run *run);

#endif
