#include <stdarg.h>

#include "base/env.h"

/* The name ends at its NUL or its '='. */
static char **
entry_of(const struct words *env, const char *name)
{
	size_t length = strcspn(name, "=");

	for (size_t i = 0; i < env->count; i++)
		if (*env->word[i] == *name && strncmp(env->word[i], name, length) == 0 &&
			env->word[i][length] == '=')
			return &env->word[i];
	return NULL;
}

struct words
env_copy(struct pool *pool, char *const *entries)
{
	struct words env = { pool_alloc(pool, 1, sizeof *env.word), 0 };

	for (; entries != NULL && *entries != NULL; entries++)
		words_add(&env, pool, *entries);
	return env;
}

const char *
env_get(const struct words *env, const char *name)
{
	char **entry = entry_of(env, name);

	return entry != NULL ? *entry + strlen(name) + 1 : NULL;
}

void
env_put(struct words *env, struct pool *pool, const char *entry)
{
	char **old = entry_of(env, entry);

	if (old != NULL)
		*old = (char *)entry;
	else
		words_add(env, pool, entry);
}

void
env_assign(struct words *env, struct pool *pool, const char *name, const char *value)
{
	char *entry = pool_alloc(pool, strlen(name) + strlen(value) + 2, 1);

	stpcpy(stpcpy(stpcpy(entry, name), "="), value);
	env_put(env, pool, entry);
}

void
env_set(struct words *env, struct pool *pool, const char *name, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	env_assign(env, pool, name, pool_vprintf(pool, format, args));
	va_end(args);
}

void
env_default(struct words *env, struct pool *pool, const char *name, const char *value)
{
	if (entry_of(env, name) == NULL)
		env_assign(env, pool, name, value);
}

void
env_remove(struct words *env, const char *prefix)
{
	size_t kept = 0;

	for (size_t i = 0; i < env->count; i++)
		if (text_after(env->word[i], prefix) == NULL)
			env->word[kept++] = env->word[i];
	while (env->count > kept)
		env->word[--env->count] = NULL;
}
