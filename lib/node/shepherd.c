#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/env.h"
#include "base/units.h"
#include "node/command.h"
#include "node/cray.h"
#include "node/hook.h"
#include "node/limits.h"
#include "node/scratch.h"
#include "node/shepherd.h"

/* How often to look at a command that is not our child, and so sends no signal. */
#define ORPHAN_PERIOD (250 * MILLISECOND)

/* So long after KILL, processes that are still there are stuck in the kernel. */
#define UNKILLABLE MINUTE

static void
wake_daemon(const struct shepherd *shepherd)
{
	if (shepherd->book->daemon > 0)
		kill(shepherd->book->daemon, SIGCHLD);
}

static int
run_hook(struct shepherd *shepherd, const char *role, const char *path, struct error *e)
{
	const struct logbook *book = shepherd->book;
	struct pool *pool = &shepherd->book->pool;
	struct words env;

	if (path == NULL)
		return 0;
	env = hook_environment(pool, shepherd->host->conf, shepherd->host->node);
	env_set(&env, pool, "CREEL_JOB_ID", "%u", book->name.job);
	env_set(&env, pool, "CREEL_TASK_ID", "%u", book->name.task);
	env_set(&env, pool, "CREEL_JOB_UID", "%u", book->uid);
	/* What a hook leaves running is not the job's. */
	prctl(PR_SET_CHILD_SUBREAPER, 0);
	if (hook_run(role, path, &env, shepherd->host->conf->hook_timeout, e) == 0)
		return 0;
	LOG(shepherd, ENTRY_DRAIN,
		.text = pool_printf(pool, "job %u: %s", book->name.job, e->text));
	return -1;
}

/* Starts the command, or a step. */
static pid_t
spawn(struct shepherd *shepherd, const char *step)
{
	pid_t child = cgroup_fork(shepherd->tree.cgroup);
	struct error e;

	if (child != 0)
		return child;
	setsid();
	/* Until it execs, this process holds the logbook's lock too, so nobody misses this. */
	if (step == NULL)
		entry_insist(shepherd->fd,
			(struct entry){ ENTRY_BEGUN,
				.value = { getpid(), shepherd->begun, clock_now(),
					clock_since_boot() } });
	signals_unblock();
	if (step != NULL || !shepherd->book->on_alps ||
		cray_enter(shepherd->host->conf, shepherd->book->run, &e) == 0)
		command_exec(shepherd->host, shepherd->book, shepherd->fd, step, &e);
	if (step == NULL)
		LOG(shepherd, ENTRY_UNFIT, .text = e.text);
	_exit(127);
}

static void
start_command(struct shepherd *shepherd)
{
	struct error e;

	shepherd->begun = clock_steady();
	if ((shepherd->tree.first = spawn(shepherd, NULL)) == -1) {
		shepherd->tree.first = 0;
		error_write(&e, error_errno(), "cannot fork on %s", shepherd->host->node);
		LOG(shepherd, ENTRY_STOP, .value = { JOB_FAILED }, .text = e.text);
	}
}

static void
do_chores(struct shepherd *shepherd)
{
	const struct logbook *book = shepherd->book;

	while (book->chores_done < book->chore_count && !book->ending) {
		struct chore chore = book->chores[book->chores_done];

		LOG(shepherd, ENTRY_DID, .value = { chore.record });
		if (chore.signal != 0)
			tree_tell(&shepherd->tree, chore.signal);
		else
			spawn(shepherd, chore.token);
	}
}

/* At the start, and after each resize. */
static void
take_share(struct shepherd *shepherd)
{
	const struct logbook *book = shepherd->book;
	uint32_t shares = book->shares;
	cpu_set_t cpus;

	if (book->mem > 0)
		shepherd->kernel_limits_memory =
			cgroup_limit_memory(shepherd->tree.cgroup, book->mem);
	if (book->shares_taken > 0 && !same(shepherd->cpus, book->cpus) &&
		cpus_parse(book->cpus, NULL, &cpus))
		tree_confine(&shepherd->tree, &cpus);
	shepherd->cpus = book->cpus;
	LOG(shepherd, ENTRY_READY, .value = { shares });
	if (book->share_awaited)
		wake_daemon(shepherd);
}

static void
command_exited(struct shepherd *shepherd, const siginfo_t *end)
{
	shepherd->tree.first = 0;
	LOG(shepherd, ENTRY_EXITED, .value = { wait_status_of(end), clock_now() });
	if (shepherd->book->each_node)
		wake_daemon(shepherd);
}

/* A status is in the logbook before its process is reaped, so a kill cannot lose it. */
static void
reap(struct shepherd *shepherd)
{
	for (;;) {
		siginfo_t end = { 0 };
		struct rusage used = { 0 };

		shepherd->has_children = waitid(P_ALL, 0, &end, WEXITED | WNOHANG | WNOWAIT) == 0;
		if (end.si_pid == 0)
			return;
		if (end.si_pid == shepherd->tree.first)
			command_exited(shepherd, &end);
		wait4(end.si_pid, NULL, 0, &used);
		shepherd->cpu_time += rusage_cpu_time(&used);
		shepherd->peak_mem = MAX(shepherd->peak_mem, used.ru_maxrss * KIB);
	}
}

/* Only a daemon that inherited the orphan can learn its status, and notes that first. */
static void
watch_orphan(struct shepherd *shepherd)
{
	struct logbook *book = shepherd->book;

	if (!shepherd->orphaned || process_exists(book->command, book->begun_since_boot))
		return;
	shepherd->orphaned = false;
	shepherd->tree.first = 0;
	logbook_read(book, shepherd->fd);
	/* The last shepherd's lock is freed just before its children pass to the daemon. */
	if (!book->exited) {
		clock_sleep(ORPHAN_PERIOD);
		logbook_read(book, shepherd->fd);
	}
	if (!book->exited)
		LOG(shepherd, ENTRY_STOP, .value = { JOB_LOST },
			.text = "its shepherd was killed, and so nobody saw how it ended");
}

static void
sleep_until(struct shepherd *shepherd, usec_t when)
{
	usec_t span = when - clock_steady();
	struct timespec timeout = timespec_of(MIN(span, shepherd->orphaned ? ORPHAN_PERIOD : DAY));
	siginfo_t sent;
	sigset_t wake;

	sigemptyset(&wake);
	sigaddset(&wake, SIGCHLD);
	sigaddset(&wake, SIGTERM);
	/* Init is about to end the job too, which is no failure of the job's. */
	if (sigtimedwait(&wake, &sent, &timeout) == SIGTERM && sent.si_pid == 1)
		LOG(shepherd, ENTRY_STOP, .value = { JOB_LOST },
			.text = pool_printf(
				&shepherd->book->pool, "%s was shut down", shepherd->host->node));
	reap(shepherd);
	watch_orphan(shepherd);
}

static void
look_after(struct shepherd *shepherd)
{
	struct logbook *book = shepherd->book;

	while (!book->ending) {
		off_t seen = book->folded;
		usec_t due;

		if (book->shares_taken < book->shares) {
			take_share(shepherd);
			continue;
		}
		if (logbook_runs_command(book) && book->go && shepherd->begun == 0)
			start_command(shepherd);
		if (!logbook_runs_command(book) || book->go)
			do_chores(shepherd);
		due = limits_enforce(shepherd);
		/* Writing an entry also reads any orders that came before it. */
		if (book->folded == seen)
			sleep_until(shepherd, due);
		if (!book->ending)
			logbook_read(book, shepherd->fd);
	}
}

static bool
anything_left(struct shepherd *shepherd)
{
	reap(shepherd);
	return shepherd->has_children || shepherd->orphaned || tree_has_strays(&shepherd->tree);
}

static void
end_processes(struct shepherd *shepherd)
{
	usec_t start = clock_steady(), deadline = start + shepherd->book->grace;

	while (anything_left(shepherd)) {
		usec_t now = clock_steady();
		usec_t again = now + MIN(10 * MILLISECOND + (now - start) / 4, SECOND);

		if (now < deadline)
			tree_terminate(&shepherd->tree);
		else
			tree_signal(&shepherd->tree, SIGKILL);
		if (now > deadline + UNKILLABLE && shepherd->book->drain == NULL) {
			LOG(shepherd, ENTRY_DRAIN,
				.text = pool_printf(&shepherd->book->pool,
					"job %u: processes cannot be killed",
					shepherd->book->name.job));
			wake_daemon(shepherd);
		}
		if (now < deadline)
			again = shepherd->tree.mark != NULL ? MIN(again, deadline) : deadline;
		sleep_until(shepherd, again);
	}
}

static void
enter_group(struct shepherd *shepherd)
{
	if (shepherd->book->shepherds > 1) {
		cgroup_remove(shepherd->group);
		shepherd->group->path = xstrdup(shepherd->book->cgroup);
	}
	cgroup_open(shepherd->group);
	shepherd->tree.cgroup = shepherd->group->dir;
}

static void
leave_group(struct shepherd *shepherd)
{
	const struct logbook *book = shepherd->book;
	struct cgroup *group = shepherd->group;
	uint64_t peak = group->controlled ? cgroup_number(group->dir, "memory.peak", "") : 0;

	if (book->shepherds > 1)
		shepherd->cpu_time = (usec_t)cgroup_number(group->dir, "cpu.stat", "usage_usec ") -
			book->cgroup_used;
	shepherd->peak_mem = MAX(shepherd->peak_mem, peak);
	limits_explain_kill(shepherd);
	group->cpu_time += shepherd->cpu_time;
	/* A controller's counts and limits would stay, and some kernels go on killing. */
	if (group->controlled || shepherd->tree.killed || book->shepherds > 1 ||
		cgroup_divided(group->dir))
		cgroup_remove(group);
}

/* Takes over the processes of a shepherd that was killed. */
static void
succeed(struct shepherd *shepherd)
{
	struct logbook *book = shepherd->book;

	shepherd->tree.mark = pool_printf(
		&shepherd->book->pool, "CREEL_NODEFILE=%s/" SCRATCH_NODES, book->scratch);
	shepherd->tree.uid = book->uid;
	shepherd->begun = book->begun;
	shepherd->orphaned = book->command != 0 && !book->exited;
	shepherd->tree.first = shepherd->orphaned ? book->command : 0;
	watch_orphan(shepherd);
	if (book->shares_taken > 0)
		take_share(shepherd);
}

static void
serve(struct shepherd *shepherd)
{
	const struct conf *conf = shepherd->host->conf;
	struct logbook *book = shepherd->book;
	bool hooked = !book->ending || book->shepherds > 1;
	struct error e;

	/* A run may go back to the queue only if its command cannot have started anywhere. */
	if (!book->ending && book->shares_taken == 0 &&
		run_hook(shepherd, "prologue", conf->prologue, &e) == -1)
		LOG(shepherd, ENTRY_STOP, .value = { book->each_node ? JOB_FAILED : JOB_QUEUED },
			.text = e.text);
	if (!host_outlived(shepherd->host, book->incarnation)) {
		prctl(PR_SET_CHILD_SUBREAPER, 1);
		enter_group(shepherd);
		if (book->shepherds > 1)
			succeed(shepherd);
		look_after(shepherd);
		end_processes(shepherd);
		leave_group(shepherd);
	}
	if (hooked)
		run_hook(shepherd, "epilogue", conf->epilogue, &e);
	if (scratch_retire(book->scratch, &e) == -1)
		LOG(shepherd, ENTRY_NOTE, .text = e.text);
	LOG(shepherd, ENTRY_DONE, .value = { clock_now(), shepherd->cpu_time, shepherd->peak_mem });
}

void
shepherd_serve(const struct host *host, struct logbook *book, int fd, struct cgroup *group)
{
	struct shepherd shepherd = { host, book, fd, group, .tree.cgroup = -1, .cpus = "" };

	shepherd.born = clock_steady();
	cgroup_name(group, host->cgroup);
	LOG(&shepherd, ENTRY_SHEPHERD, .value = { getpid(), group->cpu_time }, .text = group->path);
	host_retitle(host, SHEPHERD_NAME " %u", book->name.job);
	if (!book->done)
		serve(&shepherd);
	host_retitle(host, SHEPHERD_NAME);
	free(shepherd.tree.told);
}
