#include "model/state.h"

usec_t
usage_predict(const struct usage *usage, const struct job *job)
{
	return job->limit ? MIN(usage->last_run_time, job->limit) : usage->last_run_time;
}

void
usage_ended(struct usage *usage, const struct state *state, const struct run *run)
{
	(void)state;
	usage->last_run_time = run->result.ended - run->started;
}
