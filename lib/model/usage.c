#include "model/settings.h"

#define STEPS 16          /* in a half-life */
#define USUAL_MEMORY 1024 /* runs */

uint64_t
fading_value(struct fading fading, usec_t half_life, usec_t now)
{
	/* 65536 * 2^(-i / STEPS) */
	static const uint64_t left[STEPS] = { 65536, 62757, 60097, 57549, 55109, 52773, 50535,
		48393, 46341, 44376, 42495, 40693, 38968, 37316, 35734, 34219 };
	/* Steps fall at fixed times, so how often the amount is updated hardly matters. */
	usec_t step = MAX(half_life / STEPS, 1);
	int64_t steps = MAX(now / step - fading.at / step, 0);
	uint64_t amount = steps / STEPS < 64 ? fading.amount >> steps / STEPS : 0;

	return (amount >> 16) * left[steps % STEPS] +
		((amount & 0xffff) * left[steps % STEPS] >> 16);
}

static void
fading_add(struct fading *fading, uint64_t amount, usec_t half_life, usec_t now)
{
	*fading = (struct fading){ fading_value(*fading, half_life, now) + amount,
		MAX(now, fading->at) };
}

void
history_started(struct history *history, const struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);
	usec_t wait = run->started - MAX(job->queued, job->begin);

	/* A wait that the job asked for says nothing of how busy the cluster gets. */
	if (job->after || job->throttle)
		return;
	if (wait >
		(usec_t)fading_value(history->longest_wait, LONGEST_WAIT_HALF_LIFE, run->started))
		history->longest_wait = (struct fading){ wait, run->started };
}

void
history_ended(struct history *history, struct usage *usage, const struct state *state,
	const struct run *run)
{
	const struct job *job = state_job(state, run->job);
	usec_t half_life = setting_number(state, "scheduler.fair_share_half_life");
	usec_t length = MAX(run->result.ended - run->started, 0);
	/* Whole seconds would make short jobs free. */
	uint64_t used = MAX(run->core_seconds * 1000, (uint64_t)length / MILLISECOND * job->cores);

	fading_add(&usage->used, used, half_life, run->result.ended);
	fading_add(&history->used, used, half_life, run->result.ended);
	if (!run->result.ran)
		return;
	history->usual_length += (length - history->usual_length) / USUAL_MEMORY;
	usage->past[usage->runs++ % PAST_RUNS] =
		(struct past_run){ length, job->limit, job->cores };
}
