#include <pwd.h>
#include <sys/stat.h>

#include "base/env.h"
#include "describe/context.h"
#include "describe/notes.h"

const char *
context_path(struct description *job, const char *path, struct error *e)
{
	if (*path == '/')
		return path;
	if (job->here == NULL && (job->here = path_here(&job->pool, e)) == NULL)
		return NULL;
	if (same(path, "."))
		return job->here;
	return path_join(&job->pool, same(job->here, "/") ? "" : job->here, path);
}

struct submitter
context_submitter(struct pool *pool)
{
	struct submitter person = { getenv("LOGNAME"), getenv("HOME"), getenv("SHELL") };
	const struct passwd *entry;

	if (!empty(person.name) && !empty(person.home) && !empty(person.shell))
		return person;
	entry = getpwuid(getuid());
	if (empty(person.name))
		person.name = entry ? pool_strdup(pool, entry->pw_name)
				    : pool_printf(pool, "%u", getuid());
	if (empty(person.home))
		person.home = pool_strdup(pool, entry != NULL ? entry->pw_dir : "/");
	if (empty(person.shell))
		person.shell =
			entry && *entry->pw_shell ? pool_strdup(pool, entry->pw_shell) : "/bin/sh";
	return person;
}

/* Enough for a shell to start, and to find programs and this cluster. */
static struct words
bare_environment(struct pool *pool)
{
	static const char *const kept[] = { "PATH", "LANG", "TZ", "CREEL_CONF" };
	struct submitter person = context_submitter(pool);
	struct words env = { 0 };

	env_default(&env, pool, "HOME", person.home);
	env_default(&env, pool, "LOGNAME", person.name);
	env_default(&env, pool, "USER", person.name);
	env_default(&env, pool, "SHELL", person.shell);
	for (size_t i = 0; i < COUNT(kept); i++)
		if (getenv(kept[i]) != NULL)
			env_default(&env, pool, kept[i], getenv(kept[i]));
	return env;
}

/* What PBS or Slurm set for the submitter's own job must not pass for the new job's. */
static struct words
inherited_environment(struct description *job)
{
	bool pbs = note_is(job->spec.notes, "dialect", "pbs");
	struct words env = env_copy(&job->pool, environ);

	if (pbs || note_is(job->spec.notes, "dialect", "slurm") || getenv("CREEL_JOB_ID") != NULL) {
		env_remove(&env, "PBS_");
		env_remove(&env, "SLURM_");
	}
	if (pbs) {
		env_remove(&env, "NCPUS=");
		env_remove(&env, "OMP_NUM_THREADS=");
	}
	return env;
}

int
context_capture(struct description *job, struct error *e)
{
	struct body *body = &job->body;
	struct words chosen = body->environment;
	bool bare = job->export_none || (job->qsub && !job->export_all);

	if (body->directory == NULL)
		body->directory = job->qsub ? context_submitter(&job->pool).home : ".";
	if ((body->directory = context_path(job, body->directory, e)) == NULL)
		return -1;
	body->environment = bare ? bare_environment(&job->pool) : inherited_environment(job);
	for (size_t i = 0; i < chosen.count; i++)
		env_put(&body->environment, &job->pool, chosen.word[i]);
	if (!description_given(job, "umask")) {
		body->umask = umask(077);
		umask(body->umask);
	}
	return 0;
}
