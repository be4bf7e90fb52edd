#include <elf.h>
#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/env.h"
#include "base/program.h"
#include "node/command.h"
#include "node/identity.h"
#include "node/mpi.h"
#include "node/scratch.h"

enum { BODY_TRIES = 5 };

struct command {
	const struct host *host;
	const struct logbook *book;
	const char *step;
	struct body body;
	const char *script; /* the path of its copy */
	struct words arguments, environment;
	struct pool pool;
};

static int
become_owner(const struct command *command, int logbook, struct error *e)
{
	uid_t owner = command->book->uid;

	if (getuid() == 0 && (owner != 0 || command->host->shared))
		return identity_assume(command->book, logbook, e);
	if (owner != geteuid())
		return error_set(e, "the daemon on %s must run as root to start this user's jobs",
			command->host->node);
	return 0;
}

/* The spool is opened by name each time, since it may have been mounted anew. */
static int
read_body(struct command *command, struct error *e)
{
	const struct logbook *book = command->book;

	for (int failures = 0;;) {
		int spool = open(command->host->conf->spool, O_PATH | O_DIRECTORY | O_CLOEXEC);
		struct words names = { 0 };
		struct error unlisted;
		bool reachable, lasting;

		if (body_read(spool, book->body, book->uid, book->name.task, &command->body,
			    &command->pool, e) == 0)
			return close(spool);
		lasting = errno == EBADMSG || errno == EPERM || errno == EACCES || errno == ELOOP;
		/* A listing also makes this host forget that it once found the name absent. */
		reachable = directory_list(spool, body_folder_of(book->body).text, &names,
				    &command->pool, &unlisted) == 0 ||
			errno == EACCES;
		close_quietly(spool);
		if (lasting || (reachable && ++failures == BODY_TRIES))
			return -1;
		clock_sleep(reachable ? (failures - 1) * 100 * MILLISECOND : SECOND);
	}
}

static bool
launched(const struct body *body)
{
	return body->spmd != NULL && !same(body->spmd, "single");
}

static int
fill_scratch(struct command *command, struct error *e)
{
	const char *scratch = command->book->scratch;
	const char *tmp = path_join(&command->pool, scratch, SCRATCH_TMP);
	struct buf text = { (char *)command->body.script, command->body.script_length, 0 };

	if (mkdir(tmp, 0700) == -1 && errno != EEXIST)
		return error_sys(e, "make %s", tmp);
	if (command->body.kind != BODY_SCRIPT)
		return 0;
	command->script = path_join(&command->pool, scratch, SCRATCH_SCRIPT);
	if (command->step != NULL && access(command->script, F_OK) == 0)
		return 0;
	return file_replace(AT_FDCWD, command->script, &text, 0700, false, e);
}

static int
redirect(int stream, const char *path, int flags)
{
	int fd = open(path, flags | O_NOCTTY | O_CLOEXEC, 0666);

	return fd == -1 || dup2(fd, stream) == -1 ? -1 : 0;
}

static int
open_output(struct command *command, int stream, const char *path, struct error *e)
{
	struct output_name other = command->book->name;
	bool own = command->step == NULL && !command->book->each_node && !command->book->rerun;

	/* A file that other tasks, nodes or a lost run write to as well is never emptied. */
	other.task++;
	if (other.array)
		own = own &&
			!same(path,
				output_file(&command->pool, &other, &command->body,
					stream == STDERR_FILENO));
	if (redirect(stream, path, O_WRONLY | O_CREAT | O_APPEND | (own ? O_TRUNC : 0)) == -1)
		return error_sys(e, "cannot write %s", path);
	return 0;
}

static int
open_streams(struct command *command, struct error *e)
{
	const struct body *body = &command->body;
	const struct output_name *name = &command->book->name;
	const char *output = output_file(&command->pool, name, body, false);
	const char *errors = output_file(&command->pool, name, body, true), *input;

	/* A step brings its own streams and directory: this is for its last words. */
	if (command->step != NULL) {
		redirect(STDERR_FILENO, errors, O_WRONLY | O_APPEND | O_NONBLOCK);
		return 0;
	}
	path_refresh(body->directory);
	if (chdir(body->directory) == -1)
		return error_sys(e, "cannot enter %s", body->directory);
	if (body->output != NULL)
		path_refresh(output);
	if (body->error != NULL)
		path_refresh(errors);
	if (open_output(command, STDERR_FILENO, errors, e) == -1)
		return -1;
	if (same(output, errors))
		dup2(STDERR_FILENO, STDOUT_FILENO);
	else if (open_output(command, STDOUT_FILENO, output, e) == -1)
		return -1;
	if (body->input == NULL)
		return 0;
	input = output_expand(&command->pool, body->input, name->job, name->task, name->name);
	path_refresh(input);
	if (redirect(STDIN_FILENO, input, O_RDONLY) == -1)
		return error_sys(e, "cannot read %s", input);
	return 0;
}

static void
make_environment(struct command *command)
{
	const struct words *variables = &command->book->variables;
	const struct words *defaults = &command->book->defaults;
	struct words *env = &command->environment;
	struct pool *pool = &command->pool;

	*env = env_copy(pool, command->body.environment.word);
	env_remove(env, "CREEL_TASK_ID=");
	env_remove(env, "CREEL_SCRIPT=");
	mpi_forget(env);
	mpi_steer(env, pool, path_join(pool, command->book->scratch, SCRATCH_RANKS),
		command->host->rsh);
	for (size_t i = 0; i < variables->count; i++)
		env_put(env, pool, variables->word[i]);
	for (size_t i = 0; i < defaults->count; i++) {
		const char *entry = defaults->word[i];
		size_t length = strcspn(entry, "=");

		env_default(env, pool, pool_strndup(pool, entry, length), entry + length + 1);
	}
	if (command->script != NULL)
		env_assign(env, pool, "CREEL_SCRIPT", command->script);
}

static void
add(struct command *command, const char *word)
{
	words_add(&command->arguments, &command->pool, word);
}

/* Reads #! as the kernel would, which it will not do where /tmp is mounted noexec. */
static void
add_interpreter(struct command *command)
{
	const struct body *body = &command->body;
	const char *line = text_after(body->script, "#!");
	char *path, *option, *end;

	if (text_after(body->script, ELFMAG) != NULL)
		return;
	line = line != NULL ? line + strspn(line, " \t") : "";
	path = pool_strndup(&command->pool, line, strcspn(line, "\n"));
	if (*path == '\0') {
		add(command, body->interpreter != NULL ? body->interpreter : "/bin/sh");
		return;
	}
	for (end = strchr(path, '\0'); end[-1] == ' ' || end[-1] == '\t';)
		*--end = '\0';
	option = path;
	add(command, strsep(&option, " \t"));
	if (option != NULL)
		add(command, option + strspn(option, " \t"));
}

static void
make_arguments(struct command *command)
{
	const struct body *body = &command->body;

	if (command->step != NULL) {
		add(command, program_path(&command->pool, "creel-step"));
		add(command, command->step);
		add(command, command->book->cpus);
		return;
	}
	if (launched(body) && !command->book->each_node) {
		add(command, program_path(&command->pool, "creel-run"));
		add(command, "--spmd");
		add(command, body->spmd);
		if (body->kind != BODY_COMMAND)
			add(command, "--literal");
		add(command, "--");
	}
	if (body->kind == BODY_SCRIPT) {
		add_interpreter(command);
		add(command, command->script);
	} else if (body->kind == BODY_LINES) {
		add(command, "/bin/sh");
		add(command, "-c");
		add(command, body->script);
	}
	for (size_t i = 0; i < body->arguments.count; i++)
		add(command, body->arguments.word[i]);
}

static int
prepare(struct command *command, struct error *e)
{
	if (read_body(command, e) == -1 || fill_scratch(command, e) == -1)
		return -1;
	umask(command->body.umask);
	make_environment(command);
	make_arguments(command);
	return open_streams(command, e);
}

void
command_exec(const struct host *host, const struct logbook *book, int fd, const char *step,
	struct error *e)
{
	struct command command = { .host = host, .book = book, .step = step };
	cpu_set_t cpus;

	if (become_owner(&command, fd, e) == 0 && prepare(&command, e) == 0) {
		if (cpus_parse(book->cpus, NULL, &cpus))
			sched_setaffinity(0, sizeof cpus, &cpus);
		/* The job's own PATH is the one to search. */
		environ = command.environment.word;
		execvp(command.arguments.word[0], command.arguments.word);
		error_write(e, error_errno(), "cannot run %s", command.arguments.word[0]);
	}
	dprintf(STDERR_FILENO, "creel: %s\n", e->text);
}
