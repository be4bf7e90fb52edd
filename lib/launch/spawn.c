#include <errno.h>
#include <pty.h>
#include <sched.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include "base/env.h"
#include "base/ranges.h"
#include "base/units.h"
#include "launch/rank.h"
#include "node/mpi.h"

enum { PMI_FD = 3, CHILD_FDS };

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
		mpi_steer(env, pool, host_file);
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
write_host_file(struct setup *setup, const char *scratch, struct error *e)
{
	const struct step *step = setup->step;
	const char *path = pool_printf(&setup->pool, "%s/hosts-%s", scratch, step->token.text);
	struct buf lines = { 0 };
	int rc;

	for (size_t i = 0; i < step->slots.count; i++)
		buf_printf(&lines, "%s\n", step->slots.word[i]);
	rc = file_replace(AT_FDCWD, path, &lines, 0600, false, e);
	buf_free(&lines);
	env_set(&setup->environment, &setup->pool, "CREEL_HOSTFILE", "%s", path);
	env_set(&setup->environment, &setup->pool, "CREEL_SIZE", "%zu", step->slots.count);
	mpi_steer(&setup->environment, &setup->pool, path);
	return rc;
}

int
setup_make(struct setup *setup, struct step *step, const char *cpus, struct error *e)
{
	const char *scratch = scratch_directory();
	struct words *env = &setup->environment;
	struct pool *pool = &setup->pool;

	*setup = (struct setup){ .step = step };
	setup->cpus = words_split(pool, cpus, " ");
	take_node_script(step);
	*env = env_copy(pool, step->environment.word);
	take_node_variables(env, pool);
	env_set(env, pool, "CREEL_SIZE", "%u", step->size);
	if (step->flags & STEP_WIRED) {
		env_set(env, pool, "PMI_FD", "%d", PMI_FD);
		env_set(env, pool, "PMI_SIZE", "%u", step->size);
	}
	/* Open MPI names its shared memory by host name, and shuns loopback between nodes. */
	if (step->flags & STEP_TWINS)
		env_set(env, pool, "OMPI_MCA_btl_vader_backing_directory", "%s", scratch);
	if ((step->flags & STEP_ONE_MACHINE) && env_get(env, "OMPI_MCA_btl_tcp_if_exclude") == NULL)
		env_default(env, pool, "OMPI_MCA_btl_tcp_if_include", "lo");
	return step->slots.count > 0 ? write_host_file(setup, scratch, e) : 0;
}

static void
bind_to(const char *cores, const struct words *cpus)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	for (size_t i = 0; i < cpus->count; i++) {
		const char *at = cpus->word[i];
		struct range range;
		uint64_t core;

		if (!digits_scan(&at, &core) || *at++ != '=' || ranges_position(cores, core) == -1)
			continue;
		while (ranges_next(&at, &range))
			for (uint32_t cpu = range.first; cpu <= range.last; cpu += range.step)
				CPU_SET(cpu, &set);
	}
	if (CPU_COUNT(&set) > 0)
		sched_setaffinity(0, sizeof set, &set);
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
environment_of(
	const struct local_rank *rank, const struct setup *setup, const char *more, size_t length)
{
	uint32_t threads = setup->step->ranks[rank->number].threads;
	struct words env = setup->environment;
	struct pool pool = { 0 };

	env_set(&env, &pool, "CREEL_RANK", "%u", rank->number);
	env_set(&env, &pool, "CREEL_LOCAL_RANK", "%u", rank->local);
	if (threads != 0)
		env_set(&env, &pool, "OMP_NUM_THREADS", "%u", threads);
	if (setup->step->flags & STEP_WIRED)
		env_set(&env, &pool, "PMI_RANK", "%u", rank->number);
	for (size_t at = 0; at < length; at += strlen(more + at) + 1)
		env_put(&env, &pool, more + at);
	return env.word;
}

/* As a shell would, on the rank's own standard error. */
static _Noreturn void
give_up(const char *what, const char *name)
{
	int status = errno == ENOENT ? 127 : 126;
	struct error e;

	error_write(&e, error_errno(), "%s: cannot %s %s", getenv("CREEL_NODE"), what, name);
	dprintf(STDERR_FILENO, "creel-run: %s\n", e.text);
	_exit(status);
}

static _Noreturn void
become(const struct local_rank *rank, const struct setup *setup, const int fds[CHILD_FDS],
	char **env)
{
	const struct step *step = setup->step;
	const struct step_rank *place = &step->ranks[rank->number];
	char **command = step->commands[place->command].word;
	sigset_t none;

	setsid();
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	for (int fd = 0; fd < CHILD_FDS && fds[fd] != -1; fd++)
		dup2(fds[fd], fd);
	if (rank->number == 0 && (step->flags & STEP_PTY))
		ioctl(STDIN_FILENO, TIOCSCTTY, 0);
	set_limits(step);
	umask(step->umask);
	bind_to(place->cores, &setup->cpus);
	if (chdir(step->directory) == -1)
		give_up("enter", step->directory);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	environ = env;
	execvp(command[0], command);
	give_up("run", command[0]);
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

static int
open_terminal(struct local_rank *rank, uint32_t window, int fds[CHILD_FDS])
{
	struct winsize size = { .ws_row = window >> 16, .ws_col = window & 0xffff };
	int master, slave;

	if (openpty(&master, &slave, NULL, NULL, &size) == -1)
		return -1;
	rank->input = fcntl(master, F_DUPFD_CLOEXEC, 0);
	rank->streams[0].fd = fcntl(master, F_DUPFD_CLOEXEC, 0);
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		fds[fd] = fcntl(slave, F_DUPFD_CLOEXEC, 0);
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
rank_start(struct local_rank *rank, const struct setup *setup, const char *more, size_t length,
	struct error *e)
{
	int fds[CHILD_FDS] = { -1, -1, -1, -1 };
	pid_t pid = open_streams(rank, setup->step, fds) == -1 ? -1 : fork();
	int ours[] = { rank->input, rank->streams[0].fd, rank->streams[1].fd };

	if (pid == 0)
		become(rank, setup, fds, environment_of(rank, setup, more, length));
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
