/* The runs that have ended, as a trace. */
#include "base/units.h"
#include "model/totals.h"
#include "sim/account.h"
#include "sim/swf.h"

/* Users are numbered in the order of their first jobs, so a trace names nobody. */
static struct swf_job
traced(const struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);
	const struct result *result = &run->result;
	struct totals used = run_totals(state, run, 0);
	usec_t length = run_until(run, 0) - run->started, wait = used.max_wait;
	int64_t size = MAX((double)used.core_time / length + 0.5, 1);

	return (struct swf_job){ .submit = run->started - wait,
		.wait = wait,
		.run = length,
		.estimate = job->limit ? job->limit : -1,
		.cpu_time = result->cpu_time / size,
		.size = size,
		.user = job->user + 1,
		.queue = job->queue + 1,
		.status = run->state == JOB_DONE      ? SWF_DONE
			: run->state == JOB_CANCELLED ? SWF_CANCELLED
						      : SWF_FAILED,
		.used_kb = result->peak_mem ? (int64_t)(result->peak_mem / KIB) / size : -1,
		.asked_kb = run->mem ? (int64_t)(run->mem / KIB) / MAX(run->cores, 1) : -1,
		.line = run_row(state, run) };
}

void
report_swf(FILE *stream, const struct state *state, const struct report *report)
{
	struct bounds *sheaves = sheaves_bounds(state);
	struct trace trace = { 0 };

	for (uint32_t sheaf = 0; sheaf * SHEAF_RUNS < state_run_count(state); sheaf++) {
		const struct run *first = state_run(state, sheaf * SHEAF_RUNS + 1);
		uint32_t count =
			sheaf_runs_to_read(state, sheaves, sheaf, report->since, report->until);

		for (const struct run *run = first; run < first + count; run++)
			if (job_state_final(run->state) && report_covers_run(report, state, run))
				*PUSH(trace.jobs, trace.count) = traced(state, run);
	}
	free(sheaves);
	trace_sort(&trace);
	trace.start = trace.count > 0 ? trace.jobs[0].submit / SECOND * SECOND : 0;
	for (size_t i = 0; i < trace.count; i++)
		trace.jobs[i].submit -= trace.start;
	for (uint32_t i = 0; i < state_node_count(state); i++)
		trace.processors +=
			state_node(state, i)->configured ? state_node(state, i)->has.cores : 0;
	for (uint32_t i = 0; i < MIN(state_queue_count(state), SWF_QUEUES_MAX - 1); i++)
		trace.queues[i + 1] = queue_name(state, i);
	swf_write(&trace, stream);
	trace_free(&trace);
}
