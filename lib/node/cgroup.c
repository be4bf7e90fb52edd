#include <errno.h>
#include <inttypes.h>
#include <linux/magic.h>
#include <linux/sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>

#include "base/directory.h"
#include "node/cgroup.h"

#define GROUP_PREFIX "creel-"
/* A group that hands controllers down may hold no process, so its one moves in here. */
#define DAEMON_GROUP "daemon.creel"

enum { FILE_MAX = 1 << 16 };

static bool
put(int group, const char *file, const char *text)
{
	int fd = group == -1 ? -1 : openat(group, file, O_WRONLY | O_CLOEXEC);
	bool taken = fd != -1 && write_all(fd, text, strlen(text)) == 0;

	close_quietly(fd);
	return taken;
}

/* The rest of the line that starts with the key, or NULL. */
static char *
find_line(int dir, const char *file, const char *key, struct pool *pool)
{
	struct buf text = { 0 };
	struct words lines;
	struct error absent;

	if (dir != -1)
		file_read(dir, file, FILE_MAX, &text, &absent);
	lines = words_split(pool, buf_text(&text), "\n");
	buf_free(&text);
	for (size_t i = 0; i < lines.count; i++)
		if (text_after(lines.word[i], key) != NULL)
			return lines.word[i] + strlen(key);
	return NULL;
}

uint64_t
cgroup_number(int group, const char *file, const char *key)
{
	struct pool pool = { 0 };
	const char *text = find_line(group, file, key, &pool);
	uint64_t number = text != NULL ? strtoull(text, NULL, 10) : 0;

	pool_free(&pool);
	return number;
}

static const char *
own_group(struct pool *pool)
{
	char *own = find_line(AT_FDCWD, "/proc/self/cgroup", "0::", pool), *last;

	if (own == NULL || (last = strrchr(own, '/')) == NULL || strstr(own, "/..") != NULL)
		return NULL;
	if (last[1] == '\0' || same(last + 1, DAEMON_GROUP))
		*last = '\0';
	return own;
}

static const char *
mounted_path(const char *group, struct pool *pool)
{
	static const char *const mounts[] = { "/sys/fs/cgroup", "/sys/fs/cgroup/unified" };
	struct statfs mount;

	for (size_t i = 0; group != NULL && i < COUNT(mounts); i++)
		if (statfs(mounts[i], &mount) == 0 && mount.f_type == CGROUP2_SUPER_MAGIC)
			return pool_printf(pool, "%s%s", mounts[i], group);
	return NULL;
}

static void
hand_memory_down(int base, struct pool *pool)
{
	struct buf text = { 0 };
	struct words occupants;
	struct error unlisted;

	if (put(base, "cgroup.subtree_control", "+memory") || errno != EBUSY)
		return;
	file_read(base, "cgroup.procs", FILE_MAX, &text, &unlisted);
	occupants = words_split(pool, buf_text(&text), "\n");
	buf_free(&text);
	/* A group that several processes share, such as a login's, is not ours to arrange. */
	if (occupants.count != 1)
		return;
	mkdirat(base, DAEMON_GROUP, 0755);
	put(base, DAEMON_GROUP "/cgroup.procs", occupants.word[0]);
	put(base, "cgroup.subtree_control", "+memory");
}

/* Removes the groups that have neither a shepherd nor a process, as a deleted spool leaves. */
static void
sweep(int base, struct pool *pool)
{
	struct words names = { 0 };
	struct error unlisted;

	directory_list(base, ".", &names, pool, &unlisted);
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.word[i], *dot = strchr(name, '.');
		int group;

		if (text_after(name, GROUP_PREFIX) == NULL || dot == NULL || !token_valid(dot + 1))
			continue;
		group = openat(base, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		if (group != -1 && flock(group, LOCK_EX | LOCK_NB) == 0)
			unlinkat(base, name, AT_REMOVEDIR);
		close_quietly(group);
	}
}

const char *
cgroup_base(struct pool *pool)
{
	const char *given = getenv("CREEL_CGROUP");
	const char *path = mounted_path(empty(given) ? own_group(pool) : given, pool);
	int base = path == NULL ? -1 : open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (base != -1 && faccessat(base, ".", W_OK, AT_EACCESS) == 0) {
		hand_memory_down(base, pool);
		sweep(base, pool);
	} else {
		path = NULL;
	}
	close_quietly(base);
	return path;
}

void
cgroup_name(struct cgroup *group, const char *base)
{
	if (group->path == NULL && base != NULL)
		group->path = xasprintf("%s/" GROUP_PREFIX "job.%s", base, token_new().text);
}

void
cgroup_open(struct cgroup *group)
{
	struct pool pool = { 0 };

	if (group->dir != -1 || empty(group->path) ||
		(mkdir(group->path, 0755) == -1 && errno != EEXIST) ||
		(group->dir = open(group->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) == -1)
		return;
	flock(group->dir, LOCK_SH | LOCK_NB);
	group->controlled = find_line(group->dir, "cgroup.controllers", "", &pool) != NULL;
	pool_free(&pool);
}

bool
cgroup_divided(int group)
{
	struct stat directory;

	return fstat(group, &directory) == 0 && directory.st_nlink > 2;
}

static void
remove_group(int parent, const char *name)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	struct error unlisted;
	int group;

	if (unlinkat(parent, name, AT_REMOVEDIR) == 0 || errno != EBUSY ||
		(group = openat(parent, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) == -1)
		return;
	directory_list(group, ".", &names, &pool, &unlisted);
	for (size_t i = 0; i < names.count; i++)
		remove_group(group, names.word[i]);
	close(group);
	pool_free(&pool);
	unlinkat(parent, name, AT_REMOVEDIR);
}

void
cgroup_remove(struct cgroup *group)
{
	if (group->dir != -1)
		remove_group(AT_FDCWD, group->path);
	close_quietly(group->dir);
	free(group->path);
	*group = (struct cgroup){ .dir = -1 };
}

pid_t
cgroup_fork(int group)
{
	struct clone_args how = {
		.flags = CLONE_INTO_CGROUP, .exit_signal = SIGCHLD, .cgroup = group
	};
	pid_t child = group == -1 ? -1 : syscall(SYS_clone3, &how, sizeof how);

	return child == -1 ? fork() : child;
}

bool
cgroup_limit_memory(int group, uint64_t bytes)
{
	char number[24];

	snprintf(number, sizeof number, "%" PRIu64, bytes);
	if (!put(group, "memory.max", number))
		return false;
	put(group, "memory.swap.max", "0");
	put(group, "memory.oom.group", "1");
	return true;
}

void
cgroup_kill(int group)
{
	put(group, "cgroup.kill", "1");
}
