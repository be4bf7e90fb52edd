#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/units.h"
#include "spool/guest.h"
#include "spool/private.h"

/* A user may add BURST bytes at once, and RATE a second after that. An append counts as a block. */
#define RECORD_MAX (64 * KIB)
#define RECORDS_MAX 200000
#define BURST (64 * MIB)
#define RATE MIB
#define BLOCK (4 * KIB)

static bool
is_own(int dir, const char *name)
{
	struct stat info;

	return fstatat(dir, name, &info, AT_SYMLINK_NOFOLLOW) == 0 && info.st_uid == geteuid() &&
		(info.st_mode & 022) == 0;
}

/* Only a spool's account can have made a directory like that, so all below it is safe too. */
static int
spool_enter(struct spool *spool, struct error *e)
{
	*spool = SPOOL_UNOPENED;
	spool->conf.spool = ".";
	if (!is_own(AT_FDCWD, ".") || !is_own(AT_FDCWD, "format"))
		return error_set(e,
			"it is not set up for this spool; run creel-init --shared as root on this host");
	if (spool_attach(spool, e) == -1)
		return -1;
	if (!spool->shared)
		return error_set(e, "the spool is not a shared one");
	return spool_sync(spool, e) == -1 ? -1 : 0;
}

static int
records_read(int fd, struct buf *input, struct record **records, size_t *count, struct error *e)
{
	/* The caller keeps it locked until it is ready: see helper.c. */
	fcntl(fd, F_SETLKW, &(struct flock){ .l_type = F_RDLCK });
	if (read_all(fd, BURST / 4, input) == -1)
		return error_sys(e, "read at most %s of records", size_text(BURST / 4).text);
	for (size_t i = 0; i < input->length; i++)
		if ((input->data[i] < ' ' || input->data[i] > '~') && input->data[i] != '\n')
			return error_set(e, "a record holds a control byte");
	for (char *rest = input->data, *line;
		!empty(rest) && (line = strsep(&rest, "\n")) != NULL;) {
		if (strlen(line) > RECORD_MAX)
			return error_set(e, "a record is larger than the limit of %s",
				size_text(RECORD_MAX).text);
		if (*count == RECORDS_MAX)
			return error_set(
				e, "more than the limit of %d records at once", RECORDS_MAX);
		if (record_parse(PUSH(*records, *count), line, e) == -1)
			return -1;
	}
	return *count > 0 ? 0 : error_set(e, "no records were given");
}

/*
 * Keeps, for each user, the time by which all that they added will have been paid for at
 * RATE. Racing helpers may each miss the other's charge, which is close enough.
 */
static int
rate_charge(const struct spool *spool, uint64_t bytes, usec_t now, struct error *e)
{
	const usec_t credit = BURST * SECOND / RATE;
	char name[32];
	usec_t paid = 0;
	int fd, rc = 0;

	snprintf(name, sizeof name, "locks/rate.%u", getuid());
	if ((fd = openat(spool->dir, name, O_RDWR | O_CREAT | O_CLOEXEC, 0600)) == -1)
		return error_sys(e, "%s", name);
	/* More than can have been owed was written by a host whose clock is ahead. */
	if (pread(fd, &paid, sizeof paid, 0) != sizeof paid || paid < now || paid > now + credit)
		paid = now;
	paid += roundup(bytes, BLOCK) * SECOND / RATE;
	if (paid > now + credit)
		clock_sleep(paid - now - credit);
	paid = MIN(paid, clock_now() + credit);
	if (pwrite(fd, &paid, sizeof paid, 0) != sizeof paid)
		rc = error_sys(e, "%s", name);
	close_quietly(fd);
	return rc;
}

static void
groups_format(struct buf *out)
{
	int count = getgroups(0, NULL);
	gid_t *groups = xcalloc(MAX(count, 0), sizeof *groups);

	buf_number(out, getgid());
	count = getgroups(MAX(count, 0), groups);
	for (int i = 0; i < count; i++)
		if (groups[i] != getgid())
			buf_printf(out, ",%u", groups[i]);
	free(groups);
}

int
guest_append(struct spool *spool, int input, struct token *id, struct error *e)
{
	struct author author = { .uid = getuid(), .append = token_new() };
	struct buf lines = { 0 }, groups = { 0 };
	struct record *records = NULL;
	size_t count = 0;
	int rc = -1;

	if (spool_enter(spool, e) == 0 && records_read(input, &lines, &records, &count, e) == 0 &&
		rate_charge(spool, lines.length + count * 100, clock_now(), e) == 0 &&
		spool_sync(spool, e) != -1) {
		groups_format(&groups);
		author.groups = groups.data;
		author.at = clock_now();
		rc = spool_append_as(spool, &author, records, count, NULL, e);
	}
	*id = author.append;
	free(records);
	buf_free(&lines);
	buf_free(&groups);
	return rc;
}
