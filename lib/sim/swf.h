/* Job traces in the Standard Workload Format of the Parallel Workloads Archive. */
#ifndef CREEL_SIM_SWF_H
#define CREEL_SIM_SWF_H

#include <stdio.h>

#include "base/clock.h"
#include "base/text.h"

#define SWF_LINE_MAX 4096
#define SWF_JOBS_MAX 10000000
#define SWF_QUEUES_MAX 1000

enum { SWF_FAILED, SWF_DONE, SWF_CANCELLED = 5 };

/* What is unknown is negative. */
struct swf_job {
	usec_t submit, wait, run, estimate, cpu_time;
	int64_t size, user, queue, status;
	int64_t used_kb, asked_kb; /* for each processor */
	size_t line;
};

/* Starts as { 0 }. */
struct trace {
	struct swf_job *jobs; /* in order of arrival */
	size_t count;
	int64_t processors;                 /* as its header has it, or 0 */
	usec_t start;                       /* when time 0 was, or 0 */
	const char *queues[SWF_QUEUES_MAX]; /* the names of those that have one */
	struct pool pool;
};

/* name is for messages. */
int swf_read(struct trace *trace, FILE *stream, const char *name, struct error *e);
void swf_write(const struct trace *trace, FILE *stream);
void trace_sort(struct trace *trace);
void trace_free(struct trace *trace);

#endif
