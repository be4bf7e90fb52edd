/* Where a task's output goes. */
#ifndef CREEL_SPOOL_OUTPUT_H
#define CREEL_SPOOL_OUTPUT_H

#include "spool/body.h"

/* All that tells one task's files from another's. */
struct output_name {
	uint32_t job, task;
	bool array;
	const char *name;
	const char *node; /* where its command runs, for %N; NULL if that is not yet known */
};

/* Expands %j (the job), %a (the task), either padded as in %4a, %x (the name) and %%. */
char *output_expand(
	struct pool *pool, const char *pattern, uint32_t job, uint32_t task, const char *name);
/* Adds text to such a pattern, so that it stands for itself. */
void output_literal(struct buf *pattern, const char *text);
/* The absolute path of a task's standard output, or of its standard error. */
char *output_file(struct pool *pool, const struct output_name *name, const struct body *body,
	bool error_stream);
char *output_path(struct pool *pool, const struct state *state, const struct job *job,
	uint32_t task, const struct body *body, bool error_stream);
/* The first letter after a % that stands for nothing, or NUL. The pattern may be NULL. */
char output_unknown_letter(const char *pattern);

#endif
