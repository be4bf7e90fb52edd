#include <errno.h>
#include <spawn.h>
#include <sys/wait.h>

#include "base/program.h"
#include "base/units.h"

int
program_ask(const char *name, int dir, int input, char *const environment[], struct buf *said,
	struct error *e)
{
	struct pool pool = { 0 };
	char *command[] = { program_path(&pool, name), NULL };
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
	pool_free(&pool);
	return status;
}
