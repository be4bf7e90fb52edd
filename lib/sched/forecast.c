#include <math.h>

#include "sched/forecast.h"

/* A past run counts for less if it is older, and this much less if it asked for something else. */
#define OTHER_LIMIT (1.0F / 8)
#define OTHER_SIZE (1.0F / 4)
/* What the limit itself counts for, beside 1 for the latest run of the same kind. */
#define LIMIT_WEIGHT (1.0F / 16)
/* Shorter runs are all alike. */
#define INSTANT (10.0F * SECOND)

/* What the run would have taken under this limit: the two go together, but not in step. */
static float
length_under(const struct past_run *past, usec_t limit)
{
	usec_t past_limit = past->limit ? past->limit : NOMINAL_LIMIT;
	float length = past->length;

	if (past_limit != limit)
		length *= sqrtf((float)limit / past_limit);
	return MAX(MIN(length, (float)limit), INSTANT);
}

static struct forecast
forecast_make(const struct usage *usage, usec_t limit, uint32_t cores)
{
	usec_t asked = limit ? limit : NOMINAL_LIMIT;
	float weights = LIMIT_WEIGHT, sum = weights * asked, logs = weights * logf(asked);
	float mean, typical;

	for (uint32_t age = 1; age <= MIN(usage->runs, PAST_RUNS); age++) {
		const struct past_run *past = &usage->past[(usage->runs - age) % PAST_RUNS];
		float length = length_under(past, asked);
		float weight = (past->limit == limit ? 1 : OTHER_LIMIT) *
			(past->cores == cores ? 1 : OTHER_SIZE) / age;

		weights += weight;
		sum += weight * length;
		logs += weight * logf(length);
	}
	/* The mean says what the job will cost others; the typical, how much waiting hurts it. */
	mean = sum / weights;
	typical = expf(logs / weights);
	return (struct forecast){ mean,
		1 / (sqrtf(mean * typical) * powf(asked, 0.75F) * sqrtf(MAX(cores, 1))) };
}

struct forecast
forecast(struct forecasts *forecasts, const struct state *state, uint32_t user, usec_t limit,
	uint32_t cores)
{
	const struct usage *usage = &state_user(state, user)->usage;
	uint64_t hash =
		(limit + ((uint64_t)user << 20 ^ cores) * 1000003) * 0x9e3779b97f4a7c15 >> 40;
	struct known_forecast *known = &forecasts->known[hash % COUNT(forecasts->known)];

	if (known->runs != usage->runs || known->limit != limit || known->user != user ||
		known->cores != cores)
		*known = (struct known_forecast){ usage->runs, limit, user, cores,
			forecast_make(usage, limit, cores) };
	return known->forecast;
}
