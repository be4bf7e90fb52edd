/* One job's records, found through its mentions. */
#include <errno.h>

#include "spool/journal.h"
#include "spool/private.h"

struct cursor {
	struct journal_reader reader;
	char *text; /* the unread lines of the append before reader.next */
	const char *end;
	uint32_t line;
};

/* Returns 0 if that part of the journal has been removed. */
static int
cursor_enter(const struct spool *spool, struct cursor *cursor, uint64_t append, struct error *e)
{
	struct journal_reader *reader = &cursor->reader;
	size_t length;

	while (cursor->text == NULL || reader->next != append + 1) {
		/* Passing through a pack that is in hand beats reading it again. */
		bool in_hand = reader->offset < reader->bytes.length &&
			reader->next / BUCKET_APPENDS == append / BUCKET_APPENDS;
		int found = journal_read(spool->dir, reader, in_hand ? reader->next : append,
			&cursor->text, &length, e);

		if (found != 1) {
			cursor->text = NULL;
			return found == 0 || errno == ESPIPE ? 0 : -1;
		}
		cursor->end = cursor->text + length;
		cursor->line = 0;
	}
	return 1;
}

static int
mention_read(const struct spool *spool, struct cursor *cursor, const struct mention *mention,
	struct record *record, struct error *e)
{
	int found = cursor_enter(spool, cursor, mention->append, e);
	struct token id;

	for (; found == 1 && cursor->line < mention->line && cursor->text < cursor->end;
		cursor->line++)
		cursor->text = strchr(cursor->text, '\n') + 1;
	if (found != 1 || cursor->text == cursor->end)
		return MIN(found, 0);
	cursor->line++;
	if (frame_next(&cursor->text, record, &id, e) == -1)
		return -1;
	record->number = mention->record;
	return 1;
}

int
spool_recall(const struct spool *spool, const struct job *job, spool_observer *observer,
	void *context, struct error *e)
{
	struct cursor cursor = { .reader.remote = spool->remote };
	const struct state *state = &spool->state;
	const struct mention **mentions = NULL;
	struct record record;
	size_t count = 0;
	int found = 0;

	EACH_LINKED (mention, mention, state, job->last_mention, previous)
		*PUSH(mentions, count) = mention;
	while (found != -1 && count > 0) {
		const struct mention *mention = mentions[--count];
		struct verdict verdict = { mention->why ? REFUSED : ACCEPTED,
			mention->why ? state_text(state, mention->why) : NULL, mention->record,
			job->id };

		if ((found = mention_read(spool, &cursor, mention, &record, e)) == 1)
			observer(context, state, &record, &verdict);
	}
	free(mentions);
	buf_free(&cursor.reader.bytes);
	return found == -1 ? -1 : 0;
}
