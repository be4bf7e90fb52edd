#include <dirent.h>
#include <errno.h>
#include <libgen.h>
#include <linux/fs.h>
#include <stdalign.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

#include "base/directory.h"

enum { OPEN_LEVELS_MAX = 32 };

int
directory_sync(int dir, const char *name, struct error *e)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	int rc = fd == -1 || fsync(fd) == -1 ? error_sys(e, "sync %s", name) : 0;

	close_quietly(fd);
	return rc;
}

/* Every command lists the journal, and opendir would add three system calls to that. */
int
directory_list(int dir, const char *name, struct words *names, struct pool *pool, struct error *e)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	alignas(struct dirent64) char entries[8192];
	const struct dirent64 *entry;
	ssize_t length = -1;

	while (fd != -1 && (length = getdents64(fd, entries, sizeof entries)) > 0)
		for (ssize_t at = 0; at < length; at += entry->d_reclen) {
			entry = (const struct dirent64 *)(entries + at);
			if (!same(entry->d_name, ".") && !same(entry->d_name, ".."))
				words_add(names, pool, pool_strdup(pool, entry->d_name));
		}
	close_quietly(fd);
	/* A directory that was removed once it was open is simply empty. */
	return length == -1 && (fd == -1 || errno != ENOENT) ? error_sys(e, "list %s", name) : 0;
}

int
directory_make(const char *path, mode_t mode, struct error *e)
{
	int rc = mkdir(path, mode);

	if (rc == -1 && errno == ENOENT && *path != '\0') {
		char *copy = xstrdup(path);

		rc = directory_make(dirname(copy), 0777, e);
		free(copy);
		if (rc == -1)
			return -1;
		rc = mkdir(path, mode);
	}
	return rc == -1 && errno != EEXIST ? error_sys(e, "make directory %s", path) : 0;
}

void
directory_spread(int dir, const char *name)
{
	int fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC), flags;

	if (fd != -1 && ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0) {
		flags |= FS_TOPDIR_FL;
		ioctl(fd, FS_IOC_SETFLAGS, &flags);
	}
	close_quietly(fd);
}

void
path_refresh(const char *path)
{
	char *part = xstrdup(path);
	struct statx unused;

	for (size_t end = 0; path[end] != '\0'; part[end] = path[end]) {
		end += 1 + strcspn(path + end + 1, "/");
		part[end] = '\0';
		statx(AT_FDCWD, part, AT_STATX_FORCE_SYNC, STATX_MTIME, &unused);
	}
	free(part);
}

/* A directory that is being emptied. */
struct level {
	int fd;
	struct words names;
	struct pool pool;
};

/*
 * What lies too deep is moved up to the top, to take its turn there. So any depth needs few
 * descriptors and no long path, and nothing climbs through a ".." that the owner could move.
 */
static int
hoist(struct level *top, int dir, const char *name, struct error *e)
{
	const char *moved = pool_strdup(&top->pool, token_new().text);

	words_add(&top->names, &top->pool, moved);
	return renameat(dir, name, top->fd, moved) == -1 ? error_sys(e, "remove %s", name) : 0;
}

static int
branch_remove(struct level *top, int depth, int dir, const char *name, struct error *e)
{
	struct level here = { 0 };
	int rc;

	if (unlinkat(dir, name, 0) == 0 || errno == ENOENT ||
		(errno == EISDIR && unlinkat(dir, name, AT_REMOVEDIR) == 0))
		return 0;
	if (errno != ENOTEMPTY)
		return error_sys(e, "remove %s", name);
	/* Another user's directory keeps its mode, and may be open enough as it is. */
	if (fchmodat(dir, name, 0700, AT_SYMLINK_NOFOLLOW) == -1 && errno == ENOENT)
		return 0;
	if (depth == OPEN_LEVELS_MAX)
		return hoist(top, dir, name, e);
	if ((here.fd = openat(dir, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)) == -1)
		return errno == ENOENT ? 0 : error_sys(e, "remove %s", name);
	rc = directory_list(here.fd, ".", &here.names, &here.pool, e);
	for (size_t i = 0; rc == 0 && i < here.names.count; i++)
		rc = branch_remove(top ?: &here, depth + 1, here.fd, here.names.word[i], e);
	close_quietly(here.fd);
	pool_free(&here.pool);
	if (rc == 0 && unlinkat(dir, name, AT_REMOVEDIR) == -1 && errno != ENOENT)
		return error_sys(e, "remove %s", name);
	return rc;
}

int
tree_remove(int dir, const char *name, struct error *e)
{
	return branch_remove(NULL, 0, dir, name, e);
}
