#include <errno.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/env.h"
#include "base/units.h"
#include "model/job.h"
#include "node/cray.h"
#include "node/hook.h"
#include "node/program.h"
#include "node/scratch.h"
#include "node/shepherd.h"
#include "node/tree.h"

/* How often to look at what sends no signal. */
#define ORPHAN_PERIOD (250 * MILLISECOND)
#define MEMORY_FIRST_LOOK (200 * MILLISECOND)
#define CPU_PERIOD_MIN (250 * MILLISECOND)
#define MEMORY_PERIOD_MAX (5 * SECOND)

/* So long after KILL, processes that are still there are stuck in the kernel. */
#define UNKILLABLE MINUTE

struct shepherd {
	const struct host *host;
	struct logbook *book;
	int fd;
	struct cgroup *group;
	struct tree tree;
	bool has_children;
	bool orphaned; /* the command is running, but is not our child */
	usec_t born, begun;

	const char *cpus; /* what the processes are confined to */
	bool kernel_limits_memory;
	usec_t memory_due;
	usec_t cpu_time;
	uint64_t peak_mem;
};

#define LOG(shepherd, ...) \
	logbook_insist((shepherd)->book, (shepherd)->fd, (struct entry){ __VA_ARGS__ })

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
	sigset_t none;

	if (child != 0)
		return child;
	setsid();
	/* Until it execs, this process holds the logbook's lock too, so nobody misses this. */
	if (step == NULL)
		LOG(shepherd, ENTRY_BEGUN,
			.value = { getpid(), shepherd->begun, clock_now(), clock_since_boot() });
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (step != NULL || !shepherd->book->on_alps ||
		cray_enter(shepherd->host->conf, shepherd->book->run, &e) == 0)
		program_exec(shepherd->host, shepherd->book, step, &e);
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

/* As a terminal does: what the command has put in another group is its own to tell. */
static void
send_signal(struct shepherd *shepherd, int signal)
{
	pid_t command = shepherd->tree.first;

	if (signal == SIGKILL || signal == SIGSTOP || signal == SIGCONT)
		tree_signal(&shepherd->tree, signal);
	else if (command != 0 && kill(-command, signal) == -1)
		kill(command, signal);
}

static void
do_chores(struct shepherd *shepherd)
{
	const struct logbook *book = shepherd->book;

	while (book->chores_done < book->chore_count && !book->ending) {
		struct chore chore = book->chores[book->chores_done];

		LOG(shepherd, ENTRY_DID, .value = { chore.record });
		if (chore.signal != 0)
			send_signal(shepherd, chore.signal);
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
		cpus_parse(book->cpus, &cpus))
		tree_confine(&shepherd->tree, &cpus);
	shepherd->cpus = book->cpus;
	LOG(shepherd, ENTRY_READY, .value = { shares });
	if (book->share_awaited)
		wake_daemon(shepherd);
}

static void
note_memory_exceeded(struct shepherd *shepherd)
{
	LOG(shepherd, ENTRY_NOTE,
		.text = pool_printf(&shepherd->book->pool, "used more than its %s" OVER_MEMORY "%s",
			size_text(shepherd->book->mem).text, shepherd->host->node));
}

/* Where the kernel will not. */
static usec_t
watch_memory(struct shepherd *shepherd, usec_t now)
{
	uint64_t limit = shepherd->book->mem, used;

	if (limit == 0 || shepherd->kernel_limits_memory)
		return FOREVER;
	if (now < shepherd->memory_due)
		return shepherd->memory_due;
	used = tree_memory(&shepherd->tree, MIN(limit, shepherd->peak_mem));
	shepherd->peak_mem = MAX(shepherd->peak_mem, used);
	if (used > limit) {
		note_memory_exceeded(shepherd);
		tree_signal(&shepherd->tree, SIGKILL);
	}
	return shepherd->memory_due = now + MIN((now - shepherd->born) / 2, MEMORY_PERIOD_MAX);
}

/* It looks again as soon as every CPU together could have used what is left. */
static usec_t
watch_cpu_time(struct shepherd *shepherd, usec_t now)
{
	usec_t limit = shepherd->book->cpu_limit, left;

	if (limit == 0)
		return FOREVER;
	if ((left = limit - shepherd->cpu_time - tree_cpu_time(&shepherd->tree)) < 0) {
		tree_signal(&shepherd->tree, SIGKILL);
		if (shepherd->book->reason == NULL)
			LOG(shepherd, ENTRY_NOTE,
				.text = pool_printf(&shepherd->book->pool,
					"used more than its %s" OVER_CPU_TIME "%s",
					duration_text(limit).text, shepherd->host->node));
	}
	return now + MAX(left / sysconf(_SC_NPROCESSORS_ONLN), CPU_PERIOD_MIN);
}

/* The first node's time limit ends the run on all. */
static usec_t
watch_time(struct shepherd *shepherd, usec_t now)
{
	const struct logbook *book = shepherd->book;
	usec_t end = shepherd->begun - book->late + book->limit;

	if (book->limit == 0 || shepherd->begun == 0)
		return FOREVER;
	if (book->warn_signal != 0 && book->warn_before < book->limit &&
		book->warned != book->limit) {
		if (now < end - book->warn_before)
			return end - book->warn_before;
		LOG(shepherd, ENTRY_WARNED, .value = { book->limit });
		send_signal(shepherd, book->warn_signal);
		return now;
	}
	if (book->leads && now >= end)
		LOG(shepherd, ENTRY_STOP, .value = { JOB_TIMEOUT },
			.text = pool_printf(&shepherd->book->pool, "reached its time limit of %s",
				duration_text(book->limit).text));
	return book->leads ? end : FOREVER;
}

/* Only an order ends a run on its other nodes, and none can come through a deleted logbook. */
static usec_t
watch_logbook(struct shepherd *shepherd, usec_t now)
{
	struct stat file;

	if (shepherd->book->leads && !shepherd->book->each_node)
		return FOREVER;
	if (!shepherd->has_children && shepherd->tree.first == 0 &&
		fstat(shepherd->fd, &file) == 0 && file.st_nlink == 0)
		LOG(shepherd, ENTRY_STOP, .value = { JOB_LOST }, .text = LOGBOOK_DELETED);
	return now + MINUTE;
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
	sigset_t wake;

	sigemptyset(&wake);
	sigaddset(&wake, SIGCHLD);
	sigtimedwait(&wake, NULL, &timeout);
	reap(shepherd);
	watch_orphan(shepherd);
}

static void
look_after(struct shepherd *shepherd)
{
	/* Each returns when it must look again. */
	static usec_t (*const watches[])(struct shepherd *, usec_t) = { watch_memory,
		watch_cpu_time, watch_time, watch_logbook };
	struct logbook *book = shepherd->book;

	while (!book->ending) {
		off_t seen = book->folded;
		usec_t now = clock_steady(), due = FOREVER;

		if (book->shares_taken < book->shares) {
			take_share(shepherd);
			continue;
		}
		if (logbook_has_command(book) && book->go && shepherd->begun == 0)
			start_command(shepherd);
		if (!logbook_has_command(book) || book->go)
			do_chores(shepherd);
		for (size_t i = 0; i < COUNT(watches); i++) {
			usec_t again = watches[i](shepherd, now);

			due = MIN(due, again);
		}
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
	uint64_t peak = cgroup_number(group->dir, "memory.peak", "");

	if (book->shepherds > 1)
		shepherd->cpu_time = (usec_t)cgroup_number(group->dir, "cpu.stat", "usage_usec ") -
			book->cgroup_used;
	shepherd->peak_mem = MAX(shepherd->peak_mem, peak);
	if (shepherd->kernel_limits_memory &&
		cgroup_number(group->dir, "memory.events", "oom_kill ") > 0)
		note_memory_exceeded(shepherd);
	group->cpu_time += shepherd->cpu_time;
	/* Counts of memory cannot be reset, and some kernels go on killing where they once did. */
	if (peak > 0 || shepherd->kernel_limits_memory || shepherd->tree.killed ||
		book->shepherds > 1 || cgroup_divided(group->dir))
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
	shepherd.memory_due = shepherd.born + MEMORY_FIRST_LOOK;
	cgroup_name(group, host->cgroup);
	LOG(&shepherd, ENTRY_SHEPHERD, .value = { getpid(), group->cpu_time }, .text = group->path);
	host_retitle(host, SHEPHERD_NAME " %u", book->name.job);
	if (!book->done)
		serve(&shepherd);
	host_retitle(host, SHEPHERD_NAME);
	free(shepherd.tree.told);
}
