/* Adding to the journal, as the spool's owner. Anyone else goes by way of helper.c. */
#include <errno.h>

#include "spool/journal.h"
#include "spool/private.h"

/* Failures in a row that leave the journal where it was. */
enum { FRUITLESS_MAX = 8 };

void
spool_sync_first(struct spool *spool, int fd)
{
	if (spool->unsynced_count == COUNT(spool->unsynced))
		abort();
	spool->unsynced[spool->unsynced_count++] = fd;
}

int
spool_make_durable(struct spool *spool, struct error *e)
{
	if (spool->durable < spool->appends &&
		journal_sync(spool->dir, spool->appends - 1, e) == -1)
		return -1;
	spool->durable = spool->appends;
	return 0;
}

void
unsynced_close(struct spool *spool)
{
	while (spool->unsynced_count > 0)
		close_quietly(spool->unsynced[--spool->unsynced_count]);
}

static bool
vanished(void)
{
	return errno == ENOENT || errno == ESTALE;
}

/*
 * Tries the next number until the append is seen in the journal. No number is passed
 * unread, so a link that worked but reported failure is found, and never repeated.
 */
static int
publish(struct spool *spool, struct draft *draft, const struct buf *bytes, struct own_append *own,
	struct error *e)
{
	struct error why;

	(void)error_set(e, APPEND_UNSEEN);
	for (int fruitless = 0; fruitless < FRUITLESS_MAX;) {
		uint64_t number = spool->appends;
		int rc = 0;

		if (*draft->path.text == '\0')
			rc = draft_write(spool->dir, draft, number, bytes, spool->unsynced,
				spool->unsynced_count, e);
		if (rc == -1 && !vanished())
			return -1;
		if (rc == -1 || (draft_link(spool->dir, draft, number, e) == -1 && vanished()))
			draft_remove(spool->dir, draft); /* its bucket was packed */
		if (spool_fold(spool, UINT64_MAX, own, &why) == -1)
			return error_set(e, "%s", why.text);
		if (own->found)
			return 0;
		if (spool->appends > number)
			fruitless = 0;
		else if (fruitless++ > 0)
			clock_sleep(MILLISECOND << fruitless);
	}
	return -1;
}

/* One line that cannot be read would stop everybody, so none is let in on trust. */
static int
read_back(const struct buf *bytes, struct error *e)
{
	char *copy = xstrdup(buf_text(bytes)), *at = copy;
	int rc = frame_check(copy, strlen(copy)) == bytes->length ? 0 : error_set(e, "bad framing");
	struct record record;
	struct token id;

	while (rc == 0 && at < copy + bytes->length)
		rc = frame_next(&at, &record, &id, e);
	free(copy);
	return rc == -1 ? error_wrap(e, "a record cannot be written") : 0;
}

/* A start is news to nobody but a node, and that syncs before it acts. */
static bool
only_starts(const struct record *records, size_t count)
{
	while (count > 0 && records[count - 1].type == RECORD_START)
		count--;
	return count == 0;
}

int
spool_append_as(struct spool *spool, const struct author *author, const struct record *records,
	size_t count, struct verdict *verdicts, struct error *e)
{
	struct own_append own = { author->append, count, verdicts, .found = false };
	bool must_last = !only_starts(records, count);
	struct draft draft = { 0 };
	struct buf bytes = { 0 };
	int rc;

	frame_format(&bytes, author, records, count);
	if ((rc = read_back(&bytes, e)) == 0)
		rc = publish(spool, &draft, &bytes, &own, e);
	/*
	 * Others may act before the sync: whatever they append is durable only with it,
	 * and those who act without appending call spool_make_durable.
	 */
	if (rc == 0)
		bells_ring(spool, &own);
	draft_remove(spool->dir, &draft);
	if (rc == 0 && must_last)
		rc = spool_make_durable(spool, e);
	buf_free(&bytes);
	return rc;
}

int
spool_append(struct spool *spool, const struct record *records, size_t count,
	struct verdict *verdicts, struct error *e)
{
	struct author author = { clock_now(), geteuid(), NULL, token_new() };
	int rc = 0;

	if (count > 0 && author.uid == spool->owner)
		rc = spool_append_as(spool, &author, records, count, verdicts, e);
	else if (count > 0)
		rc = helper_append(spool, records, count, verdicts, e);
	unsynced_close(spool);
	spool->last_news = clock_steady();
	return rc;
}
