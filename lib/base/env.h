/* An environment for another process: a list of NAME=VALUE, with each name once. */
#ifndef CREEL_BASE_ENV_H
#define CREEL_BASE_ENV_H

#include "base/text.h"

/* A list of its own, sharing the strings. */
struct words env_copy(struct pool *pool, char *const *entries);
/* NULL if it is not set. */
const char *env_get(const struct words *env, const char *name);
/* Adds or replaces a whole NAME=VALUE, which is not copied. */
void env_put(struct words *env, struct pool *pool, const char *entry);
void env_set(struct words *env, struct pool *pool, const char *name, const char *format, ...)
	PRINTF_LIKE(4);
void env_assign(struct words *env, struct pool *pool, const char *name, const char *value);
/* Sets it unless it is set. */
void env_default(struct words *env, struct pool *pool, const char *name, const char *value);
/* Removes the entries that start so: "PMI_" for a family, "TMPDIR=" for one. */
void env_remove(struct words *env, const char *prefix);

#endif
