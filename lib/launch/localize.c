#include "launch/localize.h"
#include "base/env.h"
#include "node/mpi.h"

/* What the shepherd sets for the job on this node wins over what creel-run had on its own. */
static void
take_node_variables(struct words *env, struct pool *pool)
{
	static const char *const prefixes[] = { "CREEL_", "PBS_", "SLURM_",
		"NCPUS=", "TMPDIR=", "CUDA_VISIBLE_DEVICES=" };
	const char *host_file = getenv("HYDRA_HOST_FILE");

	mpi_forget(env);
	env_remove(env, "CUDA_VISIBLE_DEVICES=");
	env_remove(env, "CREEL_TASK_ID=");
	for (char **entry = environ; *entry != NULL; entry++)
		for (size_t i = 0; i < COUNT(prefixes); i++)
			if (text_after(*entry, prefixes[i]) != NULL)
				env_put(env, pool, *entry);
	if (host_file != NULL)
		mpi_steer(env, pool, host_file, program_path(pool, "creel-rsh"));
}

/* Each node has a copy of the job's script, under a name of its own. */
static void
take_node_script(struct step *step)
{
	const char *theirs = env_get(&step->environment, "CREEL_SCRIPT");
	char *ours = getenv("CREEL_SCRIPT");

	for (uint32_t i = 0; theirs != NULL && ours != NULL && i < step->command_count; i++)
		for (char **word = step->commands[i].word; *word != NULL; word++)
			if (same(*word, theirs))
				*word = ours;
}

static int
write_host_file(struct step *step, struct words *env, struct error *e)
{
	struct pool *pool = &step->pool;
	const char *path = pool_printf(pool, "%s/hosts-%s", scratch_directory(), step->token.text);
	struct buf lines = { 0 };
	int rc;

	buf_printf(&lines, "%s\n", words_join(pool, &step->slots, '\n'));
	rc = file_replace(AT_FDCWD, path, &lines, 0600, false, e);
	buf_free(&lines);
	env_assign(env, pool, "CREEL_HOSTFILE", path);
	env_set(env, pool, "CREEL_SIZE", "%zu", step->slots.count);
	mpi_steer(env, pool, path, program_path(pool, "creel-rsh"));
	return rc;
}

int
step_localize(struct step *step, struct error *e)
{
	struct words *env = &step->environment;
	struct pool *pool = &step->pool;

	take_node_script(step);
	take_node_variables(env, pool);
	env_set(env, pool, "CREEL_SIZE", "%u", step->size);
	/* Open MPI names its shared memory by host name, and shuns loopback between nodes. */
	if (step->flags & STEP_TWINS)
		env_assign(env, pool, "OMPI_MCA_btl_vader_backing_directory", scratch_directory());
	if ((step->flags & STEP_ONE_MACHINE) && env_get(env, "OMPI_MCA_btl_tcp_if_exclude") == NULL)
		env_default(env, pool, "OMPI_MCA_btl_tcp_if_include", "lo");
	return step->slots.count > 0 ? write_host_file(step, env, e) : 0;
}
