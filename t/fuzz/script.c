/* For libFuzzer: a job script's directives, as far as the request that they make. */
#include "describe/prepare.h"
#include "sched/plan.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int
LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct description job = { .qsub = size % 2 };
	const char *text = pool_strndup(&job.pool, (const char *)data, size);
	struct request again;
	struct state state;
	struct error e;

	state_init(&state);
	/* What is accepted here, apply() must be able to read. */
	if (description_script_text(&job, text, "script", &e) == 0 &&
		description_complete(&job, &state, &e) == 0 &&
		plan_admit(&state, &job.spec, &e) == 0 &&
		request_parse(&again, &job.pool, job.spec.request, &e) == -1)
		abort();
	state_free(&state);
	description_free(&job);
	return 0;
}
