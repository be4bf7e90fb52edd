/* Where a task's output goes. */
#ifndef CREEL_SPOOL_OUTPUT_H
#define CREEL_SPOOL_OUTPUT_H

#include "spool/body.h"

/* Expands %j (the job), %a (the task), %x (the job's name) and %%. Others stay as they are. */
char *output_expand(
	struct pool *pool, const char *pattern, uint32_t job, uint32_t task, const char *name);
/* The absolute path of a task's standard output, or of its standard error. */
char *output_path(struct pool *pool, const struct state *state, const struct job *job,
	uint32_t task, const struct body *body, bool error_stream);

#endif
