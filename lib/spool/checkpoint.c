/* A checkpoint is the whole state as text. Unlike a snapshot, it is part of the journal. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>

#include "model/rows.h"
#include "spool/journal.h"
#include "spool/private.h"

struct seal {
	char text[80];
};

/* The last line. It gives the format, since a later one may have other rules. */
static struct seal
seal_of(const struct spool *spool, uint64_t appends, const char *rows, size_t length)
{
	struct seal seal;

	snprintf(seal.text, sizeof seal.text, "end format=%d spool=%s checksum=%016" PRIx64 "\n",
		SPOOL_FORMAT, spool->id.text, (uint64_t)XXH64(rows, length, appends));
	return seal;
}

int
checkpoint_write(const struct spool *spool, struct error *e)
{
	struct buf text = { 0 };
	int rc;

	state_format(&text, &spool->state);
	buf_puts(&text, seal_of(spool, spool->appends, text.data, text.length).text);
	rc = file_replace(spool->dir, checkpoint_path(spool->appends).text, &text, 0644, true, e);
	buf_free(&text);
	return rc;
}

static int
checkpoint_parse(struct spool *spool, uint64_t appends, struct buf *text, struct error *e)
{
	size_t length = text->length - MIN(text->length, strlen(seal_of(spool, 0, "", 0).text));

	if (!same(text->data + length, seal_of(spool, appends, text->data, length).text))
		return error_set(e, "its checksum is wrong");
	buf_resize(text, length);
	spool_rewind(spool);
	if (state_parse(&spool->state, text->data, e) == -1) {
		spool_rewind(spool);
		return -1;
	}
	spool->appends = appends;
	spool->snapshot.loaded = clock_steady();
	return 0;
}

int
checkpoint_load(struct spool *spool, struct error *e)
{
	uint64_t chosen = 0;
	struct buf text = { 0 };
	struct numbers all;
	int rc;

	if (journal_list(spool->dir, CHECKPOINT_PREFIX, "", &all, e) == -1)
		return -1;
	for (size_t i = 0; i < all.count && (chosen == 0 || spool->observer == NULL); i++)
		if (all.number[i] > spool->appends)
			chosen = all.number[i];
	free(all.number);
	rc = file_read(spool->dir, checkpoint_path(chosen).text, SIZE_MAX / 2, &text, e);
	if (rc == 0 && (rc = checkpoint_parse(spool, chosen, &text, e)) == -1) {
		(void)error_wrap(e, "%s is damaged; run creel-check", checkpoint_path(chosen).text);
		errno = EBADMSG;
	}
	buf_free(&text);
	return rc;
}
