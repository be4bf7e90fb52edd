/* Opening and closing a spool. */
#include <errno.h>
#include <grp.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include "spool/private.h"

enum { ZFS_MAGIC = 0x2fc12fc1 };

static int
format_read(struct spool *spool, struct error *e)
{
	struct buf text = { 0 };
	char kind[16] = "";
	int format = 0, rc = file_read(spool->dir, "format", 256, &text, e), fields = 0;

	if (rc == 0)
		fields = sscanf(
			buf_text(&text), "creel spool %d %15s %16s", &format, kind, spool->id.text);
	buf_free(&text);
	if (rc == -1)
		return -1;
	errno = EINVAL;
	if (format > SPOOL_FORMAT)
		return error_set(e,
			"it has format %d, and this creel reads up to %d; upgrade creel", format,
			SPOOL_FORMAT);
	if (fields != 3 || format < 1 || !token_valid(spool->id.text))
		return error_set(e, "its file 'format' is damaged");
	spool->shared = same(kind, "shared");
	return 0;
}

/* To the host that exports it, a spool looks local; so hosts that mount it leave a mark. */
static bool
is_remote(const struct spool *spool)
{
	static const uint32_t local[] = { EXT4_SUPER_MAGIC, XFS_SUPER_MAGIC, BTRFS_SUPER_MAGIC,
		TMPFS_MAGIC, OVERLAYFS_SUPER_MAGIC, F2FS_SUPER_MAGIC, ZFS_MAGIC };
	struct statfs info;

	if (faccessat(spool->dir, "mounted", F_OK, AT_EACCESS) == 0)
		return true;
	if (fstatfs(spool->dir, &info) == 0)
		for (size_t i = 0; i < COUNT(local); i++)
			if ((uint32_t)info.f_type == local[i])
				return false;
	if (geteuid() == spool->owner)
		close_quietly(openat(spool->dir, "mounted", O_WRONLY | O_CREAT | O_CLOEXEC, 0644));
	return true;
}

int
spool_attach(struct spool *spool, struct error *e)
{
	const char *path = spool->conf.spool;
	struct stat info;

	if ((spool->dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) == -1 ||
		fstat(spool->dir, &info) == -1)
		(void)error_sys(e, "cannot open it");
	else if (format_read(spool, e) == 0) {
		spool->owner = info.st_uid;
		spool->remote = is_remote(spool);
		return 0;
	}
	if (errno == ENOENT)
		return error_set(e,
			"there is no spool at %s; make one with creel-local start or creel-init",
			path);
	return error_wrap(e, "spool %s", path);
}

static int
spool_find(struct spool *spool, struct error *e)
{
	*spool = SPOOL_UNOPENED;
	return conf_load(&spool->conf, e) == -1 ? -1 : spool_attach(spool, e);
}

int
spool_replay(struct spool *spool, spool_observer *observer, void *context, struct error *e)
{
	if (spool_find(spool, e) == -1)
		return -1;
	spool->observer = observer;
	spool->observer_context = context;
	return spool_sync(spool, e) == -1 ? -1 : 0;
}

int
spool_open(struct spool *spool, struct error *e)
{
	return spool_replay(spool, NULL, NULL, e);
}

int
spool_open_writer(struct spool *spool, struct error *e)
{
	struct error until_it_appends;

	if (spool_find(spool, e) == -1)
		return -1;
	if (geteuid() != spool->owner)
		helper_start(spool, &until_it_appends);
	return spool_sync(spool, e) == -1 ? -1 : 0;
}

int
spool_become_owner(struct spool *spool, struct error *e)
{
	struct stat info;

	if (geteuid() == spool->owner)
		return 0;
	if (geteuid() != 0 || !spool->shared)
		return error_set(e, "spool %s belongs to user %u; run this as %s",
			spool->conf.spool, spool->owner, spool->shared ? "root" : "that user");
	if (fstat(spool->dir, &info) == -1 || setgroups(0, NULL) == -1 ||
		setegid(info.st_gid) == -1 || seteuid(spool->owner) == -1)
		return error_sys(e, "become user %u", spool->owner);
	spool->remote = is_remote(spool);
	return 0;
}

void
spool_close(struct spool *spool)
{
	struct buf unasked = { 0 };
	int saved = errno;

	helper_finish(spool, &unasked);
	buf_free(&unasked);
	upkeep(spool, 2); /* a running scheduler gets there first, off any user's time */
	spool_disown(spool);
	for (size_t i = 0; i < COUNT(spool->bells); i++)
		close_quietly(spool->bells[i]);
	unsynced_close(spool);
	close_quietly(spool->dir);
	conf_free(&spool->conf);
	*spool = SPOOL_UNOPENED;
	errno = saved;
}

int
spool_host_dir(const struct spool *spool, struct buf *path, struct error *e)
{
	return conf_private_dir(&spool->conf, spool->id.text, path, e);
}
