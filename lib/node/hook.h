/* The site's own programs: prologue, epilogue and health check. */
#ifndef CREEL_NODE_HOOK_H
#define CREEL_NODE_HOOK_H

#include "base/text.h"
#include "spool/conf.h"

/* What every hook is told. */
struct words hook_environment(struct pool *pool, const struct conf *conf, const char *node);
/*
 * Runs it to its end or its time limit. The message of a failure names it by its role, and
 * ends with the last line that it wrote.
 */
int hook_run(const char *role, const char *path, const struct words *environment, usec_t limit,
	struct error *e);

#endif
