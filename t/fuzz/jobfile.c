/* For libFuzzer: a job file in any format, as far as the request that it makes. */
#include <sys/mman.h>

#include "describe/jobfile.h"
#include "describe/prepare.h"
#include "sched/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct description job = { 0 };
	int file = memfd_create("job", 0);
	struct state state;
	struct error e;

	if (write_all(file, data, size) == -1)
		abort();
	state_init(&state);
	if (jobfile_read(&job, pool_printf(&job.pool, "/proc/self/fd/%d", file), &e) == 0 &&
		description_complete(&job, &state, &e) == 0)
		plan_admit(&state, &job.spec, &e);
	close(file);
	state_free(&state);
	description_free(&job);
	return 0;
}
