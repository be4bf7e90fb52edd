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

/* Those that were made lately, since users ask for the same again and again. Starts as { 0 }. */
struct forecasts {
	struct known_forecast {
		uint64_t runs;
		usec_t limit;
		uint32_t user, cores;
		struct forecast forecast;
	} known[4096];
};

struct forecast forecast(struct forecasts *forecasts, const struct state *state, uint32_t user,
	usec_t limit, uint32_t cores);

#endif
