#include <errno.h>
#include <sys/stat.h>

#include "base/env.h"
#include "describe/doubts.h"
#include "describe/notes.h"
#include "describe/options.h"
#include "spool/output.h"

static const char *
in_job_directory(struct description *job, const char *path)
{
	return path_from(&job->pool, job->body.directory, path);
}

/* NFS would remember for a minute that it was absent, so a plain file's name is not looked up. */
static bool
may_be_directory(const char *path)
{
	const char *name = basename(path);

	return strchr(path, '%') == NULL && strchr(name + strspn(name, "."), '.') == NULL;
}

/* A directory may yet be made, or be on the node's own disk, so none of this refuses the job. */
static bool
doubt_file(struct description *job, const char *file)
{
	const char *slash, *folder;
	struct stat status;

	if (file == NULL || text_after(file, "/dev/") != NULL)
		return false;
	if (may_be_directory(file) && stat(in_job_directory(job, file), &status) == 0 &&
		S_ISDIR(status.st_mode)) {
		description_warn(
			job, "%s is a directory: name a file in it, such as %%j.out", file);
		return true;
	}
	if ((slash = strrchr(file, '/')) == NULL)
		return false;
	folder = pool_strndup(&job->pool, file, slash - file + 1);
	if (strchr(folder, '%') != NULL || access(in_job_directory(job, folder), F_OK) == 0 ||
		errno != ENOENT)
		return false;
	description_warn(job, "there is no directory %s: %s", folder,
		*folder == '~' || *folder == '$' ? "only a shell expands ~ and $, so write it out"
						 : "make it before the job starts");
	return true;
}

/* A script that neither knows the word nor passes its arguments on was hardly meant to get it. */
static void
doubt_arguments(struct description *job)
{
	const char *first = job->body.arguments.count > 0 ? job->body.arguments.word[0] : "";
	const char *script = job->body.script, *name = text_after(first, "--") ?: "";

	name = pool_strndup(&job->pool, name, strcspn(name, "="));
	if (job->body.kind == BODY_SCRIPT && option_find(name) != NULL && !strstr(script, name) &&
		!strstr(script, "$@") && !strstr(script, "$*"))
		description_warn(job,
			"--%s comes after the script, so the script gets it, and all that follows",
			name);
	if (job->body.kind == BODY_COMMAND && job->body.arguments.count == 1 &&
		strchr(first, ' ') != NULL && access(first, F_OK) == -1)
		description_warn(job,
			"the command is one word, and gets no shell: for one, put sh -c before it");
}

/* A script, or a launcher from the PATH, starts its own processes. A user's program does not. */
static void
doubt_processes(struct description *job)
{
	const char *command = job->body.arguments.count > 0 ? job->body.arguments.word[0] : "";

	if (job->request.topology.processes > 1 && job->body.kind == BODY_COMMAND &&
		job->body.spmd == NULL && !description_given(job, "spmd") && !job->spec.each_node &&
		*command == '.' && is_program(command))
		description_warn(job, "%s will start once: for %u processes, add --spmd mpi",
			command, job->request.topology.processes);
}

/* Any but these, which node/dialect.c sets, would be empty: in a path, that can do harm. */
static void
doubt_slurm_variables(struct description *job)
{
	static const char set[] =
		"JOB_ID,JOB_NAME,JOB_PARTITION,JOB_NODELIST,JOB_NUM_NODES,NNODES,NTASKS,NPROCS,"
		"CPUS_ON_NODE,ARRAY_JOB_ID,ARRAY_TASK_ID,ARRAY_TASK_COUNT,ARRAY_TASK_MIN,ARRAY_TASK_MAX";
	struct words unset = { 0 };

	for (const char *at = job->body.script;
		unset.count < 10 && (at = strchr(at, '$')) != NULL;) {
		bool braced = *++at == '{';
		const char *start = at + braced,
			   *end = start + strspn(start, "_ABCDEFGHIJKLMNOPQRSTUVWXYZ"), *name;

		/* ${NAME:-default} allows for it. */
		if (text_after(start, "SLURM_") == NULL || (braced && *end != '}'))
			continue;
		name = pool_strndup(&job->pool, start, end - start);
		if (!list_has(set, text_after(name, "SLURM_")) && !words_has(&unset, name) &&
			env_get(&job->body.environment, name) == NULL)
			words_add(&unset, &job->pool, name);
	}
	if (unset.count > 0)
		description_warn(job, "%s will be empty: creel-directives(5) lists what a job gets",
			words_join(&job->pool, &unset, ','));
}

void
description_doubt(struct description *job)
{
	char letter = output_unknown_letter(job->body.output);

	if (letter != '\0' || (letter = output_unknown_letter(job->body.error)) != '\0')
		description_warn(job,
			"%%%c in a file's name stays as it is: %%j is the job, and %%a the task",
			letter);
	if (!doubt_file(job, job->body.output))
		doubt_file(job, job->body.error);
	doubt_arguments(job);
	doubt_processes(job);
	if (job->body.kind == BODY_SCRIPT && note_is(job->spec.notes, "dialect", "slurm"))
		doubt_slurm_variables(job);
}
