#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "base/directory.h"
#include "spool/journal.h"

/* Modes are set apart from the umask: on a shared spool, everyone reads the journal. */
static int
readable_dir_make(int spool, const char *path, struct error *e)
{
	if (mkdirat(spool, path, 0755) == -1 || fchmodat(spool, path, 0755, 0) == -1)
		return error_sys(e, "make directory %s", path);
	return 0;
}

static int
bucket_prepare(int spool, const char *path, struct error *e)
{
	char *drafts = xasprintf("%s/drafts", path);
	int rc =
		readable_dir_make(spool, path, e) == -1 || readable_dir_make(spool, drafts, e) == -1
		? -1
		: directory_sync(spool, path, e);

	directory_spread(spool, drafts); /* the next bucket is made there */
	free(drafts);
	return rc;
}

/* Renames a directory that is not empty into place, unless another got there first. */
static int
directory_publish(int spool, const char *from, const char *to, const char *parent, struct error *e)
{
	struct error ignored;

	if (renameat(spool, from, spool, to) == -1) {
		int why = errno;

		tree_remove(spool, from, &ignored);
		if (why != ENOTEMPTY && why != EEXIST &&
			faccessat(spool, to, F_OK, AT_EACCESS) == -1) {
			errno = why;
			return error_sys(e, "make directory %s", to);
		}
	}
	return directory_sync(spool, parent, e);
}

int
bucket_create(int spool, uint64_t bucket, struct error *e)
{
	return bucket_prepare(spool, bucket_path(bucket, "").text, e);
}

int
journal_create(int spool, const struct buf *first, struct error *e)
{
	struct pool pool = { 0 };
	const char *journal = pool_printf(&pool, ".%s", token_new().text);
	int rc = -1;

	if (readable_dir_make(spool, journal, e) == 0 &&
		bucket_prepare(spool, pool_printf(&pool, "%s/0", journal), e) == 0 &&
		file_replace(spool, pool_printf(&pool, "%s/0/0", journal), first, 0644, true, e) ==
			0 &&
		directory_sync(spool, journal, e) == 0)
		rc = directory_publish(spool, journal, "journal", ".", e);
	pool_free(&pool);
	return rc;
}

static struct journal_path
draft_path(uint64_t bucket)
{
	char suffix[32];

	snprintf(suffix, sizeof suffix, "/drafts/%s", token_new().text);
	return bucket_path(bucket, suffix);
}

int
draft_write(int spool, struct draft *draft, uint64_t number, const struct buf *bytes,
	const int *others, int other_count, struct error *e)
{
	int fd, rc;

	draft->path = draft_path(number / BUCKET_APPENDS);
	fd = openat(spool, draft->path.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0644);
	rc = fd == -1 || fchmod(fd, 0644) == -1 ? -1 : write_all(fd, bytes->data, bytes->length);
	if (rc == 0 && other_count > 0)
		sync_file_range(fd, 0, 0, SYNC_FILE_RANGE_WRITE); /* so that the waits overlap */
	for (int i = 0; rc == 0 && i < other_count; i++)
		rc = fsync(others[i]);
	if (rc == 0)
		rc = fsync(fd);
	close_quietly(fd);
	return rc == -1 ? error_sys(e, "write to the journal") : 0;
}

int
draft_link(int spool, const struct draft *draft, uint64_t number, struct error *e)
{
	uint64_t bucket = number / BUCKET_APPENDS;

	/* The last writer to the previous bucket may have died before its sync. */
	if (number % BUCKET_APPENDS == 0 && journal_sync(spool, number - 1, e) == -1)
		return -1;
	if ((number + 1) % BUCKET_APPENDS == 0) {
		struct journal_path next = draft_path(bucket);

		if (bucket_prepare(spool, next.text, e) == -1 ||
			directory_publish(spool, next.text, bucket_path(bucket + 1, "").text,
				"journal", e) == -1)
			return -1;
	}
	if (linkat(spool, draft->path.text, spool, append_path(number).text, 0) == -1)
		return error_sys(e, "link %s", append_path(number).text);
	return 0;
}

void
draft_remove(int spool, struct draft *draft)
{
	int saved = errno;

	if (*draft->path.text != '\0')
		unlinkat(spool, draft->path.text, 0);
	*draft = (struct draft){ 0 };
	errno = saved;
}

int
journal_sync(int spool, uint64_t number, struct error *e)
{
	struct journal_path bucket = bucket_path(number / BUCKET_APPENDS, "");
	int rc = directory_sync(spool, bucket.text, e);

	/* A bucket that is gone has a durable pack. A stale handle does not prove it gone. */
	if (rc == -1 && errno == ESTALE)
		rc = directory_sync(spool, bucket.text, e);
	return rc == -1 && errno != ENOENT ? -1 : 0;
}

int
bucket_pack(int spool, uint64_t bucket, struct error *e)
{
	struct journal_reader reader = { .remote = true };
	struct buf pack = { 0 };
	int found = 1;
	size_t length;
	char *text;

	for (uint64_t i = 0; found == 1 && i < BUCKET_APPENDS; i++)
		if ((found = journal_read(
			     spool, &reader, bucket * BUCKET_APPENDS + i, &text, &length, e)) == 1)
			buf_add(&pack, text, length);
	if (found == 0)
		found = error_set(e, "%s is not full", bucket_path(bucket, "").text);
	if (found == 1)
		found = file_replace(
			spool, bucket_path(bucket, ".pack").text, &pack, 0644, true, e);
	buf_free(&reader.bytes);
	buf_free(&pack);
	if (found == -1 || tree_remove(spool, bucket_path(bucket, "/drafts").text, e) == -1)
		return -1;
	return tree_remove(spool, bucket_path(bucket, "").text, e);
}

int
journal_oldest_bucket(int spool, uint64_t *bucket, struct error *e)
{
	for (; *bucket > 0; --*bucket) {
		struct journal_path earlier = bucket_path(*bucket - 1, "");

		if (faccessat(spool, earlier.text, F_OK, AT_EACCESS) == -1)
			return errno == ENOENT ? 0 : error_sys(e, "%s", earlier.text);
	}
	return 0;
}
