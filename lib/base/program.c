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
	return pool_printf(pool, "%s/%s", dirname(self), name);
}

static int
hear_out(char *const command[], int dir, int input, char *const environment[], struct buf *said,
	struct error *e)
{
	posix_spawn_file_actions_t actions;
	int output[2] = { -1, -1 }, status = 0;
	pid_t child = 0;

	if (pipe2(output, O_CLOEXEC) == 0) {
		posix_spawn_file_actions_init(&actions);
		if (dir != -1)
			posix_spawn_file_actions_addfchdir_np(&actions, dir);
		if (input != -1)
			posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
		posix_spawn_file_actions_adddup2(&actions, output[1], STDOUT_FILENO);
		posix_spawn_file_actions_adddup2(&actions, output[1], STDERR_FILENO);
		errno = posix_spawn(&child, *command, &actions, NULL, command, environment);
		posix_spawn_file_actions_destroy(&actions);
	}
	if (errno != 0)
		status = error_sys(e, "run %s", *command);
	close_quietly(output[1]);
	if (status == 0)
		read_all(output[0], MIB, said);
	close_quietly(output[0]);
	while (status == 0 && waitpid(child, &status, 0) == -1 && errno == EINTR)
		continue;
	return status;
}

int
program_ask(const char *name, int dir, int input, char *const environment[], struct buf *said,
	struct error *e)
{
	struct pool pool = { 0 };
	int status = hear_out(
		(char *[]){ program_path(&pool, name), NULL }, dir, input, environment, said, e);

	pool_free(&pool);
	return status;
}

int
program_run(char *const command[], struct error *e)
{
	struct buf said = { 0 };
	struct pool pool = { 0 };
	int status = hear_out(command, -1, -1, environ, &said, e);

	if (status > 0)
		error_write(e, "", "%s",
			said.length > 0 ? text_trimmed(&pool, said.data, "\n") : "it was killed");
	buf_free(&said);
	pool_free(&pool);
	return status != 0 ? -1 : 0;
}

void
signals_unblock(void)
{
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}
