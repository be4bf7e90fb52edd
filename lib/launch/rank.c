#include <errno.h>
#include <pty.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "base/env.h"
#include "base/program.h"
#include "launch/rank.h"
#include "node/hardware.h"

enum { PMI_FD = 3, CHILD_FDS };

struct local_rank *
ranks_on(const struct step *step, uint32_t node, uint32_t *count)
{
	struct local_rank *ranks = NULL;
	struct error *failures;

	*count = 0;
	for (uint32_t number = 0; number < step->size; number++) {
		struct local_rank rank = { number, *count,
			.streams = { { .fd = -1 }, { .fd = -1 } }, .input = -1, .pmi.fd = -1 };

		if (step->ranks[number].node == node)
			*PUSH(ranks, *count) = rank;
	}
	failures = mmap(NULL, (*count + 1) * sizeof *failures, PROT_READ | PROT_WRITE,
		MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (failures == MAP_FAILED)
		abort();
	for (uint32_t i = 0; i < *count; i++)
		ranks[i].failure = &failures[i];
	return ranks;
}

static void
set_limits(const struct step *step)
{
	for (size_t i = 0; i < COUNT(step_limits); i++) {
		struct rlimit limit;

		getrlimit(step_limits[i], &limit);
		limit.rlim_cur = step->limits[i] == INT64_MAX
			? limit.rlim_max
			: MIN(step->limits[i], limit.rlim_max);
		setrlimit(step_limits[i], &limit);
	}
}

static char **
environment_of(const struct local_rank *rank, const struct step *step)
{
	uint32_t threads = step->ranks[rank->number].threads;
	struct words env = step->environment;
	struct pool pool = { 0 };

	env_set(&env, &pool, "CREEL_RANK", "%u", rank->number);
	env_set(&env, &pool, "CREEL_LOCAL_RANK", "%u", rank->local);
	if (threads != 0)
		env_set(&env, &pool, "OMP_NUM_THREADS", "%u", threads);
	if (step->flags & STEP_WIRED) {
		env_set(&env, &pool, "PMI_FD", "%d", PMI_FD);
		env_set(&env, &pool, "PMI_SIZE", "%u", step->size);
		env_set(&env, &pool, "PMI_RANK", "%u", rank->number);
	}
	if (env_get(&env, "PMIX_NAMESPACE") != NULL)
		env_set(&env, &pool, "PMIX_RANK", "%u", rank->number);
	return env.word;
}

/* For a command that was not found. Keeps errno. */
static const char *
hint_for(const char *command)
{
	const char *hint = "";

	if (strchr(command, '/') == NULL && access(command, X_OK) == 0)
		hint = "; for the one in this directory, put ./ before it";
	else if (strchr(command, ' ') != NULL)
		hint = "; for a shell's command line, use sh -c";
	errno = ENOENT;
	return hint;
}

/* With the status that a shell would give. */
static _Noreturn void
give_up(const struct local_rank *rank, const char *what, const char *name, const char *hint)
{
	error_write(rank->failure, "", "cannot %s %s: %s%s", what, name, error_errno(), hint);
	_exit(errno == ENOENT ? 127 : 126);
}

static _Noreturn void
become(const struct local_rank *rank, const struct step *step, const char *cpus,
	const int fds[CHILD_FDS])
{
	const struct step_rank *place = &step->ranks[rank->number];
	char **command = step->commands[place->command].word;
	cpu_set_t bound;

	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int fd = 0; fd < CHILD_FDS && fds[fd] != -1; fd++)
		dup2(fds[fd], fd);
	if (rank->number == 0 && (step->flags & STEP_PTY))
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	set_limits(step);
	umask(step->umask);
	if (cpus_parse(cpus, place->cores, &bound))
		sched_setaffinity(0, sizeof bound, &bound);
	path_refresh(step->directory);
	if (chdir(step->directory) == -1)
		give_up(rank, "enter", step->directory, "");
	signals_unblock();
	environ = environment_of(rank, step);
	execvp(command[0], command);
	give_up(rank, "run", command[0], errno == ENOENT ? hint_for(command[0]) : "");
}

static int
pipe_between(int *reader, int *writer)
{
	int ends[2];

	if (pipe2(ends, O_CLOEXEC) == -1)
		return -1;
	*reader = ends[0];
	*writer = ends[1];
	return 0;
}

void
rank_set_window(const struct local_rank *rank, uint32_t size)
{
	ioctl(rank->input, TIOCSWINSZ, &(struct winsize){ size >> 16, size & 0xffff, 0, 0 });
}

static int
open_terminal(struct local_rank *rank, uint32_t window, int fds[CHILD_FDS])
{
	int master, slave;

	if (openpty(&master, &slave, NULL, NULL, NULL) == -1)
		return -1;
	rank->input = fcntl(master, F_DUPFD_CLOEXEC, 0);
	rank->streams[0].fd = fcntl(master, F_DUPFD_CLOEXEC, 0);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		fds[fd] = fcntl(slave, F_DUPFD_CLOEXEC, 0);
	rank_set_window(rank, window);
	close(master);
	close(slave);
	return fds[STDERR_FILENO] == -1 ? -1 : 0;
}

static int
open_streams(struct local_rank *rank, const struct step *step, int fds[CHILD_FDS])
{
	int pmi[2];

	if (step->flags & STEP_WIRED) {
		if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pmi) == -1)
			return -1;
		rank->pmi.fd = pmi[0];
		fds[PMI_FD] = pmi[1];
	}
	if (rank->number == 0 && (step->flags & STEP_PTY))
		return open_terminal(rank, step->window, fds);
	if (rank->number == 0 ? pipe_between(&fds[STDIN_FILENO], &rank->input) == -1
			      : (fds[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC)) == -1)
		return -1;
	if (pipe_between(&rank->streams[0].fd, &fds[STDOUT_FILENO]) == -1)
		return -1;
	return pipe_between(&rank->streams[1].fd, &fds[STDERR_FILENO]);
}

int
rank_start(struct local_rank *rank, const struct step *step, const char *cpus, struct error *e)
{
	int fds[CHILD_FDS] = { -1, -1, -1, -1 };
	pid_t pid = open_streams(rank, step, fds) == -1 ? -1 : fork();
	int ours[] = { rank->input, rank->streams[0].fd, rank->streams[1].fd };

	if (pid == 0)
		become(rank, step, cpus, fds);
	for (size_t i = 0; i < CHILD_FDS; i++)
		close_quietly(fds[i]);
	if (pid == -1)
		return error_sys(e, "could not be started");
	for (size_t i = 0; i < COUNT(ours); i++)
		if (ours[i] != -1)
			fcntl(ours[i], F_SETFL, O_NONBLOCK);
	rank->pid = pid;
	return 0;
}
