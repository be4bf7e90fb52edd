#include <errno.h>
#include <libgen.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/program.h"
#include "base/units.h"

char *
program_path(struct pool *pool, const char *name)
{
	char self[PATH_MAX] = "";

	if (readlink("/proc/self/exe", self, sizeof self - 1) == -1)
		return pool_strdup(pool, name);
	return path_join(pool, dirname(self), name);
}

pid_t
program_spawn(char *const command[], char *const environment[], int dir, const int files[4])
{
	posix_spawn_file_actions_t actions;
	pid_t child;

	posix_spawn_file_actions_init(&actions);
	if (dir != -1)
		posix_spawn_file_actions_addfchdir_np(&actions, dir);
	for (int fd = 0; fd < 4; fd++)
		if (files[fd] != -1)
			posix_spawn_file_actions_adddup2(&actions, files[fd], fd);
	errno = posix_spawn(&child, *command, &actions, NULL, command, environment);
	posix_spawn_file_actions_destroy(&actions);
	return errno != 0 ? 0 : child;
}

static int
spawn(struct child *child, char *const command[], int dir, int input, char *const environment[],
	struct error *e)
{
	int output[2] = { -1, -1 };

	*child = (struct child){ 0 };
	if (pipe2(output, O_CLOEXEC) == 0)
		child->pid = program_spawn(
			command, environment, dir, (int[]){ input, output[1], output[1], -1 });
	close_quietly(output[1]);
	child->output = output[0];
	if (child->pid != 0)
		return 0;
	close_quietly(output[0]);
	return error_sys(e, "run %s", *command);
}

int
program_start(struct child *child, const char *name, int dir, int input, char *const environment[],
	struct error *e)
{
	struct pool pool = { 0 };
	int rc = spawn(
		child, (char *[]){ program_path(&pool, name), NULL }, dir, input, environment, e);

	pool_free(&pool);
	return rc;
}

int
program_hear(struct child *child, struct buf *said)
{
	int status = 0;

	read_all(child->output, MIB, said);
	close_quietly(child->output);
	while (waitpid(child->pid, &status, 0) == -1 && errno == EINTR)
		continue;
	*child = (struct child){ 0 };
	return status;
}

int
program_ask(char *const command[], struct buf *said, struct error *e)
{
	struct child child;

	return spawn(&child, command, -1, -1, environ, e) == -1 ? -1 : program_hear(&child, said);
}

int
program_run(char *const command[], struct error *e)
{
	struct buf said = { 0 };
	struct pool pool = { 0 };
	int status = program_ask(command, &said, e);

	if (status > 0)
		error_write(e, "", "%s",
			said.length > 0 ? text_trimmed(&pool, said.data, "\n") : "it was killed");
	buf_free(&said);
	pool_free(&pool);
	return status != 0 ? -1 : 0;
}

pid_t
program_detach(char *const command[], char *const environment[], int output)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none;
	pid_t child;

	sigemptyset(&none);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
	posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
	posix_spawn_file_actions_addchdir_np(&actions, "/");
	errno = posix_spawn(&child, *command, &actions, &attributes, command, environment);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return errno != 0 ? -1 : child;
}

void
signals_unblock(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}
