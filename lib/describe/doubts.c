#include <errno.h>

#include "describe/doubts.h"
#include "describe/options.h"
#include "spool/output.h"

/* It may yet be made, or be on the node's own disk, so this is no reason to refuse the job. */
static bool
doubt_directory(struct description *job, const char *file)
{
	const char *slash = file != NULL ? strrchr(file, '/') : NULL, *folder, *path;

	if (slash == NULL || text_after(file, "/dev/") != NULL)
		return false;
	path = folder = pool_strndup(&job->pool, file, slash - file + 1);
	if (*folder != '/')
		path = pool_printf(&job->pool, "%s/%s", job->body.directory, folder);
	if (strchr(folder, '%') != NULL || access(path, F_OK) == 0 || errno != ENOENT)
		return false;
	description_warn(job, "there is no directory %s: make it before the job starts", folder);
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

void
description_doubt(struct description *job)
{
	char letter = output_unknown_letter(job->body.output);

	if (letter != '\0' || (letter = output_unknown_letter(job->body.error)) != '\0')
		description_warn(job,
			"%%%c in a file's name stays as it is: %%j is the job, and %%a the task",
			letter);
	if (!doubt_directory(job, job->body.output))
		doubt_directory(job, job->body.error);
	doubt_arguments(job);
	doubt_processes(job);
}
