#include <sys/mman.h>
#include <unistd.h>

#include "client/prefetch.h"

static void
fetch(const void *bytes, size_t length)
{
	size_t before = (uintptr_t)bytes % getpagesize();

	madvise((char *)bytes - before, before + length, MADV_WILLNEED);
}

void
job_prefetch(const struct state *state, uint32_t id)
{
	row_t row = job_row_least(state, id);
	const struct job *job;

	if (row != 0)
		fetch(state_job(state, row), sizeof *job);
	if ((job = job_find(state, id)) == NULL || job_live(job))
		return;
	fetch(state->stores[STORE_SLOTS].bytes + job->slots * sizeof(row_t), sizeof(row_t));
	fetch(state_text(state, job->name), 1);
	fetch(state_text(state, job->request), 1);
	if (job->last_run == 0)
		return;
	fetch(state_run(state, job->last_run), sizeof(struct run));
	fetch(state_text(state, state_run(state, job->last_run)->nodes), 1);
}
