#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <xxhash.h>

#include "base/directory.h"
#include "base/units.h"
#include "spool/lease.h"

#define PRESENCE "locks/present"

enum { MISSED_BEATS = 3, LOOKS_PER_BEAT = 8, SIGN_MAX = 256 };

/* What a generation's file says. */
struct sign {
	uint64_t generation; /* 0 if there is none */
	uint64_t beats, place;
	uint64_t beat; /* 0 once it is given up */
	char holder[128];
};

int
lock_take(int fd, short type)
{
	return fcntl(fd, F_SETLK, &(struct flock){ .l_type = type });
}

/* 0 for none; -1 for a process that has no number here. */
static pid_t
lock_holder(int dir, const char *name)
{
	struct flock held = { .l_type = F_WRLCK };
	int fd = openat(dir, name, O_RDONLY | O_CLOEXEC);
	bool locked = fd != -1 && fcntl(fd, F_GETLK, &held) == 0 && held.l_type != F_UNLCK;

	close_quietly(fd);
	return !locked ? 0 : held.l_pid > 0 ? held.l_pid : -1;
}

pid_t
lease_holder(int host_dir, const char *name)
{
	pid_t holder = lock_holder(host_dir, name);

	return MAX(holder, 0);
}

bool
process_stopped(pid_t process)
{
	char *path = xasprintf("/proc/%d/status", process);
	struct buf status = { 0 };
	struct error e;
	bool stopped = file_read(AT_FDCWD, path, MIB, &status, &e) == 0 &&
		strstr(buf_text(&status), "\nState:\tT") != NULL;

	buf_free(&status);
	free(path);
	return stopped;
}

static int
lock_on_host(struct lease *lease, int dir, const char *name, struct error *e)
{
	for (;;) {
		pid_t holder;

		close_quietly(lease->host_lock);
		if ((lease->host_lock = openat(dir, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) ==
			-1)
			return error_sys(e, "open the lock %s", name);
		if (lock_take(lease->host_lock, F_WRLCK) == 0)
			return 1;
		if (errno != EAGAIN && errno != EACCES)
			return error_sys(e, "lock %s", name);
		if ((holder = lock_holder(dir, name)) == 0)
			continue;
		snprintf(lease->rival, sizeof lease->rival, "process %d on this host", holder);
		/* A stopped holder is left with its lock on a file that has no name. */
		if (!process_stopped(holder) || unlinkat(dir, name, 0) == -1)
			return 0;
		lease->displaced = holder;
	}
}

int
lease_take_host(struct lease *lease, const char *name, struct error *e)
{
	struct buf place = { 0 };
	struct utsname host;
	struct conf conf;
	int dir = -1, rc = -1;

	*lease = (struct lease){ .host_lock = -1, .presence = -1, .spool_dir = -1 };
	snprintf(lease->folder, sizeof lease->folder, "locks/%s", name);
	if (conf_load(&conf, e) == 0 && (dir = conf_host_dir(&conf, &place, e)) != -1) {
		/* Holders with the same place have had the same lock, if on another boot. */
		uname(&host);
		buf_puts(&place, host.nodename);
		lease->place = XXH3_64bits(place.data, place.length);
		rc = lock_on_host(lease, dir, name, e);
	}
	close_quietly(dir);
	conf_free(&conf);
	buf_free(&place);
	return rc;
}

struct lock_path {
	char text[128];
};

static struct lock_path
generation_path(const struct lease *lease, uint64_t generation)
{
	struct lock_path path;

	snprintf(path.text, sizeof path.text, "%s/%" PRIu64, lease->folder, generation);
	return path;
}

/* Finds the highest generation, and removes those below a given one. */
static int
survey(const struct lease *lease, uint64_t oldest, uint64_t *highest, struct error *e)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	int rc = directory_list(lease->spool_dir, lease->folder, &names, &pool, e);

	*highest = 0;
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.word[i];
		uint64_t generation;

		if (!digits_scan(&name, &generation))
			continue;
		*highest = MAX(*highest, generation);
		if (generation < oldest)
			unlinkat(lease->spool_dir, generation_path(lease, generation).text, 0);
	}
	pool_free(&pool);
	return rc;
}

/* Written in place and at one length: a file replaced by rename can stay old in a cache. */
static int
sign_write(const struct lease *lease, const char *path, int flags, struct error *e)
{
	int fd = openat(lease->spool_dir, path, O_WRONLY | O_CLOEXEC | flags, 0600);
	struct utsname host;

	uname(&host);
	if (fd == -1 ||
		dprintf(fd, "%020" PRIu64 " %020" PRIu64 " %020" PRId64 " process %d on %s\n",
			lease->beats, lease->place, lease->beat, getpid(), host.nodename) < 0) {
		close_quietly(fd);
		return error_sys(e, "write %s", path);
	}
	return close(fd) == -1 ? error_sys(e, "write %s", path) : 0;
}

/* A file that a power cut has emptied, or that is already gone, counts as given up. */
static int
sign_read(const struct lease *lease, struct sign *sign, struct error *e)
{
	uint64_t *numbers[] = { &sign->beats, &sign->place, &sign->beat };
	struct buf text = { 0 };
	const char *at;
	int rc;

	*sign = (struct sign){ 0 };
	if ((rc = survey(lease, 0, &sign->generation, e)) == -1 || sign->generation == 0)
		return rc;
	rc = file_read(lease->spool_dir, generation_path(lease, sign->generation).text, SIGN_MAX,
		&text, e);
	if (rc == -1 && (errno == ENOENT || errno == ESTALE))
		rc = 0;
	at = buf_text(&text);
	for (size_t i = 0; i < COUNT(numbers) && digits_scan(&at, numbers[i]); i++)
		at += *at == ' ';
	snprintf(sign->holder, sizeof sign->holder, "%.*s", (int)strcspn(at, "\n"), at);
	buf_free(&text);
	return rc;
}

/* Returns 1 on a sign of life. Looks are counted, not time: a hung mount is not silence. */
static int
holder_lives(const struct lease *lease, struct sign *sign, struct error *e)
{
	const struct sign first = *sign;

	for (int looks = 0; sign->beat != 0 && sign->place != lease->place; looks++) {
		if (sign->generation != first.generation || sign->beats != first.beats)
			return 1;
		if (looks == MISSED_BEATS * LOOKS_PER_BEAT)
			break;
		clock_sleep(sign->beat / LOOKS_PER_BEAT);
		if (sign_read(lease, sign, e) == -1)
			return -1;
	}
	return 0;
}

/* Returns 1 if the generation is now ours and the highest. */
static int
link_generation(struct lease *lease, uint64_t generation, struct error *e)
{
	char *draft = xasprintf("%s/.%s", lease->folder, token_new().text);
	struct lock_path path = generation_path(lease, generation);
	int dir = lease->spool_dir, rc = sign_write(lease, draft, O_CREAT | O_EXCL, e);
	uint64_t highest = 0;
	struct statx file;

	/* A link that reports failure may have worked. */
	if (rc == 0 &&
		(linkat(dir, draft, dir, path.text, 0) == 0 ||
			(statx(dir, draft, AT_STATX_FORCE_SYNC, STATX_NLINK, &file) == 0 &&
				file.stx_nlink == 2)))
		rc = survey(lease, generation, &highest, e);
	else if (rc == 0 && errno != EEXIST)
		rc = error_sys(e, "link %s", path.text);
	unlinkat(dir, draft, 0);
	free(draft);
	if (rc == -1 || highest != generation)
		return rc;
	lease->generation = generation;
	return 1;
}

static bool
unlinked(int fd)
{
	struct stat file;

	return fstat(fd, &file) == 0 && file.st_nlink == 0;
}

int
lease_take_spool(struct lease *lease, const struct spool *spool, usec_t beat, struct error *e)
{
	struct sign sign;
	int rc;

	if (unlinked(lease->host_lock)) {
		snprintf(lease->rival, sizeof lease->rival, "another process on this host");
		return 0;
	}
	lease->spool_dir = spool->dir;
	lease->beat = beat;
	if (mkdirat(spool->dir, lease->folder, 0700) == -1 && errno != EEXIST)
		return error_sys(e, "make %s/%s", spool->conf.spool, lease->folder);
	do {
		if (sign_read(lease, &sign, e) == -1 || (rc = holder_lives(lease, &sign, e)) == -1)
			return -1;
		if (rc == 1) {
			snprintf(lease->rival, sizeof lease->rival, "%s", sign.holder);
			return 0;
		}
	} while ((rc = link_generation(lease, sign.generation + 1, e)) == 0);
	lease->due = clock_steady() + beat;
	if (!spool->shared) {
		lease->presence =
			openat(spool->dir, PRESENCE, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
		lock_take(lease->presence, F_RDLCK);
	}
	return rc;
}

int
lease_renew(struct lease *lease, struct error *e)
{
	usec_t now = clock_steady();
	uint64_t highest;

	if (unlinked(lease->host_lock))
		return 0;
	if (now < lease->due)
		return 1;
	lease->due = now + lease->beat;
	lease->beats++;
	futimens(lease->host_lock, NULL); /* or a cleaner of /var/tmp would take it for litter */
	if (survey(lease, 0, &highest, e) == -1)
		return unlinked(lease->spool_dir) ? 0 : -1;
	if (highest != lease->generation)
		return 0;
	return sign_write(lease, generation_path(lease, highest).text, 0, e) == -1 ? -1 : 1;
}

void
lease_yield_spool(struct lease *lease)
{
	struct error e;

	lease->beat = 0;
	if (lease->generation != 0)
		sign_write(lease, generation_path(lease, lease->generation).text, 0, &e);
	close_quietly(lease->presence);
	lease->presence = lease->spool_dir = -1;
	lease->generation = 0;
}

void
lease_release(struct lease *lease)
{
	lease_yield_spool(lease);
	close_quietly(lease->host_lock);
	*lease = (struct lease){ .host_lock = -1, .presence = -1, .spool_dir = -1 };
}

bool
cluster_running(const struct spool *spool)
{
	/* Other hosts' and other users' locks cannot be seen, so the journal must do. */
	if (spool->shared || spool->remote)
		for (uint32_t i = 0; i < state_node_count(&spool->state); i++)
			if (state_node(&spool->state, i)->up)
				return true;
	return lock_holder(spool->dir, PRESENCE) != 0;
}
