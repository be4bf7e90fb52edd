/* How long a job will run, judged by its owner's latest runs. */
#ifndef CREEL_SCHED_FORECAST_H
#define CREEL_SCHED_FORECAST_H

#include "model/state.h"

/* What a job without a time limit counts as having asked for. */
#define NOMINAL_LIMIT DAY

struct forecast {
	float length; /* to be expected, in microseconds */
	float merit;  /* greater for a job that costs less; only ratios mean anything */
};

struct forecast forecast(const struct usage *usage, usec_t limit, uint32_t cores);

#endif
