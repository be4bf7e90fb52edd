#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/directory.h"
#include "base/units.h"
#include "node/cgroup.h"
#include "node/tree.h"

enum { PROC_FILE_MAX = 16 << 20 };

/* Fields of /proc/PID/stat, numbered as in proc(5). */
enum {
	STAT_STATE = 3,
	STAT_PARENT,
	STAT_GROUP,
	STAT_TIMES = 14,
	STAT_THREADS = 20,
	STAT_START = 22
};

struct process {
	pid_t pid, parent, group;
	usec_t started, cpu_time;
	bool dead, member;
};

struct census {
	struct process *processes;
	size_t count;
};

usec_t
clock_since_boot(void)
{
	struct timespec now;

	clock_gettime(CLOCK_BOOTTIME, &now);
	return usec_of(now);
}

int
wait_status_of(const siginfo_t *end)
{
	return end->si_code == CLD_EXITED ? W_EXITCODE(end->si_status, 0) : end->si_status;
}

usec_t
rusage_cpu_time(const struct rusage *used)
{
	return (used->ru_utime.tv_sec + used->ru_stime.tv_sec) * SECOND + used->ru_utime.tv_usec +
		used->ru_stime.tv_usec;
}

/* Leaves the text empty if the process has gone. */
static const char *
proc_read(pid_t pid, const char *file, struct buf *text)
{
	struct error gone;
	char path[64];

	snprintf(path, sizeof path, "/proc/%d/%s", pid, file);
	buf_resize(text, 0);
	file_read(AT_FDCWD, path, PROC_FILE_MAX, text, &gone);
	return buf_text(text);
}

static bool
process_read(pid_t pid, struct process *process, struct buf *text)
{
	const char *at = strrchr(proc_read(pid, "stat", text), ')');
	int64_t fields[STAT_START + 1] = { 0 }, *times = &fields[STAT_TIMES];
	usec_t tick = SECOND / sysconf(_SC_CLK_TCK);
	bool zombie = at != NULL && text_after(at, ") Z") != NULL;

	for (int i = STAT_STATE; i <= STAT_START; i++) {
		if (at == NULL || (at = strchr(at, ' ')) == NULL)
			return false;
		fields[i] = strtoll(++at, NULL, 10);
	}
	*process = (struct process){ .pid = pid,
		.parent = fields[STAT_PARENT],
		.group = fields[STAT_GROUP],
		.started = fields[STAT_START] * tick,
		.cpu_time = (times[0] + times[1] + times[2] + times[3]) * tick,
		.dead = zombie && fields[STAT_THREADS] <= 1 };
	return true;
}

bool
process_exists(pid_t pid, usec_t started_by)
{
	struct process process;
	struct buf text = { 0 };
	/* The daemon is our parent, and will note a status. Others may never reap. */
	bool exists = process_read(pid, &process, &text) && process.started <= started_by &&
		(!process.dead || (process.parent == getppid() && process.parent != 1));

	buf_free(&text);
	return exists;
}

static bool
marked(const struct tree *tree, pid_t pid, struct buf *text)
{
	struct stat owner;
	char path[32];

	snprintf(path, sizeof path, "/proc/%d", pid);
	if (tree->mark == NULL || stat(path, &owner) == -1 || owner.st_uid != tree->uid)
		return false;
	proc_read(pid, "environ", text);
	return memmem(buf_text(text), text->length, tree->mark, strlen(tree->mark) + 1) != NULL;
}

static int
by_pid(const void *a, const void *b)
{
	return ((const struct process *)a)->pid - ((const struct process *)b)->pid;
}

/* Spreads membership from parents to children. Returns whether it spread. */
static bool
inherit(struct census *all)
{
	bool spread = false;

	for (size_t i = 0; i < all->count; i++) {
		struct process *child = &all->processes[i], key = { .pid = child->parent };
		const struct process *parent =
			bsearch(&key, all->processes, all->count, sizeof key, by_pid);

		if (!child->member && parent != NULL && parent->member)
			spread = child->member = true;
	}
	return spread;
}

/* The living members. This reads all of /proc, which a job that ends tidily never needs. */
static struct census
take_census(const struct tree *tree)
{
	struct census all = { 0 }, members = { 0 };
	struct words names = { 0 };
	struct pool pool = { 0 };
	struct buf text = { 0 };
	struct process process;
	struct error unlisted;
	pid_t self = getpid();

	directory_list(AT_FDCWD, "/proc", &names, &pool, &unlisted);
	for (size_t i = 0; i < names.count; i++) {
		pid_t pid = strtol(names.word[i], NULL, 10);

		if (pid <= 0 || pid == self || !process_read(pid, &process, &text))
			continue;
		process.member =
			process.parent == self || pid == tree->first || marked(tree, pid, &text);
		*PUSH(all.processes, all.count) = process;
	}
	if (all.count > 0)
		qsort(all.processes, all.count, sizeof process, by_pid);
	while (inherit(&all))
		continue;
	for (size_t i = 0; i < all.count; i++)
		if (all.processes[i].member && !all.processes[i].dead)
			*PUSH(members.processes, members.count) = all.processes[i];
	free(all.processes);
	buf_free(&text);
	pool_free(&pool);
	return members;
}

void
tree_signal(struct tree *tree, int signal)
{
	struct census members = take_census(tree);

	if (signal == SIGKILL) {
		cgroup_kill(tree->cgroup);
		tree->killed = true;
	}
	/* A signal to a group also reaches a child that is being forked. */
	for (size_t i = 0; i < members.count; i++)
		kill(members.processes[i].pid == members.processes[i].group
				? -members.processes[i].pid
				: members.processes[i].pid,
			signal);
	free(members.processes);
}

void
tree_tell(struct tree *tree, int signal)
{
	if (signal == SIGKILL || signal == SIGSTOP || signal == SIGCONT)
		tree_signal(tree, signal);
	else if (tree->first != 0 && kill(-tree->first, signal) == -1)
		kill(tree->first, signal);
}

static bool
was_told(const struct tree *tree, pid_t pid)
{
	for (size_t i = 0; i < tree->told_count; i++)
		if (tree->told[i] == pid)
			return true;
	return false;
}

/* What a handler of TERM starts is spared, so that it can save the job's work. */
void
tree_terminate(struct tree *tree)
{
	struct census members = take_census(tree);
	bool again = tree->told_count > 0;
	pid_t self = getpid();

	for (size_t i = 0; i < members.count; i++) {
		const struct process *process = &members.processes[i];

		if (again && (process->parent != self || was_told(tree, process->pid)))
			continue;
		kill(process->pid, SIGTERM);
		kill(process->pid, SIGCONT);
		*PUSH(tree->told, tree->told_count) = process->pid;
	}
	free(members.processes);
}

bool
tree_has_strays(const struct tree *tree)
{
	struct census members;

	if (tree->mark == NULL)
		return false;
	members = take_census(tree);
	free(members.processes);
	return members.count > 0 || cgroup_number(tree->cgroup, "cgroup.events", "populated ") != 0;
}

static void
confine_thread(pid_t thread, const cpu_set_t *cpus)
{
	cpu_set_t kept;

	if (thread <= 0 || sched_getaffinity(thread, sizeof kept, &kept) == -1)
		return;
	CPU_AND(&kept, &kept, cpus);
	sched_setaffinity(thread, sizeof kept, CPU_COUNT(&kept) > 0 ? &kept : cpus);
}

void
tree_confine(const struct tree *tree, const cpu_set_t *cpus)
{
	struct pool pool = { 0 };
	struct error gone;

	/* The second round is for those forked during the first. */
	for (int round = 0; round < 2; round++) {
		struct census members = take_census(tree);

		for (size_t i = 0; i < members.count; i++) {
			char *path = pool_printf(&pool, "/proc/%d/task", members.processes[i].pid);
			struct words threads = { 0 };

			directory_list(AT_FDCWD, path, &threads, &pool, &gone);
			for (size_t j = 0; j < threads.count; j++)
				confine_thread(strtol(threads.word[j], NULL, 10), cpus);
		}
		free(members.processes);
	}
	pool_free(&pool);
}

usec_t
tree_cpu_time(const struct tree *tree)
{
	struct census members = take_census(tree);
	usec_t sum = 0;

	for (size_t i = 0; i < members.count; i++)
		sum += members.processes[i].cpu_time;
	free(members.processes);
	return sum;
}

/* Adds up two lines of kilobytes in one of each member's files. */
static uint64_t
sum_memory(const struct census *members, const char *file, const char *const keys[2])
{
	struct buf text = { 0 };
	uint64_t sum = 0;

	for (size_t i = 0; i < members->count; i++) {
		proc_read(members->processes[i].pid, file, &text);
		for (int k = 0; k < 2; k++) {
			const char *line = strstr(buf_text(&text), keys[k]);

			if (line != NULL)
				sum += strtoull(line + strlen(keys[k]), NULL, 10) * KIB;
		}
	}
	buf_free(&text);
	return sum;
}

uint64_t
tree_memory(const struct tree *tree, uint64_t enough)
{
	static const char *const quick[] = { "\nRssAnon:", "\nRssShmem:" };
	static const char *const exact[] = { "\nPss_Anon:", "\nPss_Shmem:" };
	struct census members = take_census(tree);
	uint64_t bytes = sum_memory(&members, "status", quick);

	if (bytes > enough)
		bytes = sum_memory(&members, "smaps_rollup", exact);
	free(members.processes);
	return bytes;
}
