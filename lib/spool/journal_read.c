#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/directory.h"
#include "base/units.h"
#include "model/state.h"
#include "spool/frame.h"
#include "spool/journal.h"

enum { LOOKS = 8 };

struct journal_path
bucket_path(uint64_t bucket, const char *suffix)
{
	struct journal_path path;

	snprintf(path.text, sizeof path.text, "journal/%" PRIu64 "%s", bucket, suffix);
	return path;
}

struct journal_path
append_path(uint64_t number)
{
	struct journal_path path;

	snprintf(path.text, sizeof path.text, "journal/%" PRIu64 "/%" PRIu64,
		number / BUCKET_APPENDS, number);
	return path;
}

struct journal_path
checkpoint_path(uint64_t number)
{
	struct journal_path path;

	snprintf(path.text, sizeof path.text, "journal/" CHECKPOINT_PREFIX "%" PRIu64, number);
	return path;
}

int
journal_list(
	int spool, const char *prefix, const char *suffix, struct numbers *found, struct error *e)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	int rc = directory_list(spool, "journal", &names, &pool, e);

	*found = (struct numbers){ 0 };
	for (size_t i = 0; rc == 0 && i < names.count; i++) {
		const char *rest = text_after(names.word[i], prefix);
		uint64_t number;

		if (rest != NULL && digits_scan(&rest, &number) && same(rest, suffix))
			*PUSH(found->number, found->count) = number;
	}
	if (found->count > 0)
		qsort(found->number, found->count, sizeof *found->number, compare_u64);
	pool_free(&pool);
	return rc;
}

static int
damaged(const char *path, const char *how, struct error *e)
{
	errno = EBADMSG;
	return error_set(e, "%s is %s; run creel-check", path, how);
}

/* Returns 0 if there is no such file, as far as this host knows. */
static int
read_if_there(int spool, const char *path, struct journal_reader *reader, struct error *e)
{
	int fd = openat(spool, path, O_RDONLY | O_CLOEXEC), rc;

	buf_resize(&reader->bytes, 0);
	reader->offset = 0;
	rc = fd == -1 ? -1 : read_all(fd, SIZE_MAX / 2, &reader->bytes);
	close_quietly(fd);
	if (rc == 0)
		return 1;
	buf_resize(&reader->bytes, 0);
	return errno == ENOENT || errno == ESTALE ? 0 : error_sys(e, "read %s", path);
}

enum listed { LISTED_END, LISTED_MORE, LISTED_PACKED };

/* Listing a bucket also makes a network file system forget its old "no such file". */
static int
bucket_list(int spool, uint64_t number, bool remote, struct error *e)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	bool open = false, more = false, reached = remote || number % BUCKET_APPENDS == 0;
	int rc = directory_list(
		spool, bucket_path(number / BUCKET_APPENDS, "").text, &names, &pool, e);

	if (rc == -1 && (errno == ENOENT || errno == ESTALE))
		rc = 0;
	for (size_t i = 0; i < names.count; i++) {
		const char *name = names.word[i];
		uint64_t other;

		open |= same(name, "drafts");
		if (digits_scan(&name, &other) && *name == '\0') {
			more |= other >= number;
			reached |= other == number - 1;
		}
	}
	pool_free(&pool);
	more |= !reached; /* a snapshot has seen appends that this listing lacks */
	return rc == -1 ? -1 : !open ? LISTED_PACKED : more ? LISTED_MORE : LISTED_END;
}

static int
pack_read(int spool, struct journal_reader *reader, uint64_t number, struct error *e)
{
	struct journal_path path = bucket_path(number / BUCKET_APPENDS, ".pack");
	int found = read_if_there(spool, path.text, reader, e);
	struct numbers checkpoints;

	if (found == 0 && journal_list(spool, CHECKPOINT_PREFIX, "", &checkpoints, e) == 0) {
		if (checkpoints.count > 0 && checkpoints.number[checkpoints.count - 1] > number)
			found = error_set(
				e, "the journal has moved on past what this process knew");
		free(checkpoints.number);
		errno = ESPIPE;
	}
	for (uint64_t skip = number % BUCKET_APPENDS; found == 1 && skip > 0; skip--) {
		size_t length = frame_check(
			reader->bytes.data + reader->offset, reader->bytes.length - reader->offset);

		if (length == 0)
			return damaged(path.text, "damaged", e);
		reader->offset += length;
	}
	return found;
}

/* That an append is missing means the end, unless it was packed or has left a hole. */
static bool
ends_plainly(int spool, uint64_t number)
{
	return faccessat(spool, append_path(number + 1).text, F_OK, AT_EACCESS) == -1 &&
		faccessat(spool, bucket_path(number / BUCKET_APPENDS, "/drafts").text, F_OK,
			AT_EACCESS) == 0;
}

enum found { FOUND_NOTHING, FOUND_LOOSE, FOUND_PACK };

/* A bucket is made before the one before it fills, so each number has a bucket or a pack. */
static int
append_find(int spool, struct journal_reader *reader, uint64_t number, struct error *e)
{
	struct journal_path path = append_path(number);

	for (int look = 0, rc; look < LOOKS; look++) {
		if ((rc = read_if_there(spool, path.text, reader, e)) != 0)
			return rc == -1 ? -1 : FOUND_LOOSE;
		if (reader->following && ends_plainly(spool, number))
			return FOUND_NOTHING;
		if ((rc = bucket_list(spool, number, reader->remote, e)) == -1 || rc == LISTED_END)
			return rc == -1 ? -1 : FOUND_NOTHING;
		if (rc == LISTED_PACKED && (rc = pack_read(spool, reader, number, e)) != 0)
			return rc == -1 ? -1 : FOUND_PACK;
		if (look > 1)
			clock_sleep(MILLISECOND << look);
	}
	return damaged(path.text, "missing", e);
}

int
journal_read(int spool, struct journal_reader *reader, uint64_t number, char **text, size_t *length,
	struct error *e)
{
	int found = FOUND_PACK;
	size_t left;
	bool last;

	if ((reader->next != number || reader->offset == reader->bytes.length) &&
		(found = append_find(spool, reader, number, e)) <= FOUND_NOTHING)
		return found;
	*text = reader->bytes.data + reader->offset;
	left = reader->bytes.length - reader->offset;
	*length = frame_check(*text, left);
	last = found == FOUND_LOOSE || (number + 1) % BUCKET_APPENDS == 0;
	if (*length == 0 || last != (*length == left))
		return damaged(found == FOUND_LOOSE
				? append_path(number).text
				: bucket_path(number / BUCKET_APPENDS, ".pack").text,
			"damaged", e);
	reader->offset += *length;
	reader->next = number + 1;
	return 1;
}
