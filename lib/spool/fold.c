/* From the journal to the state. */
#include <errno.h>
#include <sys/mman.h>

#include "spool/journal.h"
#include "spool/private.h"

/* After this many appends, a snapshot may well be further on. */
enum { FAR_BEHIND = 64 };

/* Frees copied pages, and lets go of files that another host may soon remove. */
#define REMAP_AFTER (2 * MINUTE)
/* Only a listing shows a hole of several appends, and it costs more than reading one. */
#define LISTING_PERIOD (100 * MILLISECOND)
/* Ample time, in microseconds for each job, to fold a forget and write the snapshot. */
#define FORGET_PATIENCE 20

void
spool_disown(struct spool *spool)
{
	state_free(&spool->state);
	if (spool->snapshot.mapping != NULL)
		munmap(spool->snapshot.mapping, spool->snapshot.length);
	spool->snapshot = (struct snapshot){ 0 };
	spool->appends = 0;
}

void
spool_rewind(struct spool *spool)
{
	spool_disown(spool);
	state_init(&spool->state);
}

/*
 * Folding a forget copies the whole state, which every command and daemon would do at once.
 * Its writer saves a snapshot next, so the others wait a while to move on to that.
 */
static bool
forget_skip(struct spool *spool, const struct record *record, uint64_t most)
{
	usec_t patience = (usec_t)state_job_count(&spool->state) * FORGET_PATIENCE;
	usec_t age = MAX(clock_now() - record->at, 0), deadline = clock_steady() + patience - age;

	if (record->uid != spool->owner || spool->observer != NULL)
		return false;
	for (;; clock_sleep(patience / 256)) {
		snapshot_peek(spool);
		if (spool->snapshot.appends > spool->appends)
			return snapshot_load(spool, spool->appends + 1, most);
		if (clock_steady() >= deadline)
			return false;
	}
}

static int
append_fold(struct spool *spool, char *text, size_t length, uint64_t until, struct own_append *own,
	struct error *e)
{
	const char *end = text + length;
	struct verdict verdict;
	struct record record;
	struct token id;

	for (size_t i = 0; text < end; i++) {
		if (frame_next(&text, &record, &id, e) == -1) {
			(void)error_wrap(e, "%s, line %zu, cannot be read; run creel-check",
				append_path(spool->appends).text, i + 1);
			spool_rewind(spool); /* half an append must not stay applied */
			errno = EBADMSG;
			return -1;
		}
		record.number = spool->state.root.records + 1;
		record.append = spool->appends;
		record.line = i;
		if (own != NULL && (own->found = same(id.text, own->id.text)))
			bells_note(own, &spool->state, &record);
		else if (record.type == RECORD_FORGET && i == 0 &&
			forget_skip(spool, &record, own != NULL ? spool->appends + 1 : until))
			return 0; /* a writer skips no more, since its own append may be next */
		verdict = apply(&spool->state, &record);
		if (spool->observer != NULL)
			spool->observer(spool->observer_context, &spool->state, &record, &verdict);
		if (own != NULL && own->found && own->verdicts != NULL && i < own->count)
			own->verdicts[i] = verdict;
	}
	spool->appends++;
	return 0;
}

int
spool_fold(struct spool *spool, uint64_t until, struct own_append *own, struct error *e)
{
	usec_t now = clock_steady();
	struct journal_reader reader = { .remote = spool->remote,
		.following = !spool->remote && now < spool->listing_due };
	size_t length;
	char *text;
	int rc = 0;

	/* Only now, since a snapshot nearly always spares the work. */
	if (spool->appends == 0)
		spool_rewind(spool);
	while (rc != -1 && spool->appends < until && (own == NULL || !own->found)) {
		rc = journal_read(spool->dir, &reader, spool->appends, &text, &length, e);
		if (rc == 0 && !reader.following)
			spool->listing_due = now + LISTING_PERIOD;
		if (rc == 0)
			break;
		if (rc == 1)
			rc = append_fold(spool, text, length, until, own, e);
		else if (errno == ESPIPE && own == NULL) /* a writer's append could be in the gap */
			rc = checkpoint_load(spool, e);
	}
	buf_free(&reader.bytes);
	return rc == -1 ? error_wrap(e, "spool %s", spool->conf.spool) : 0;
}

int
spool_sync(struct spool *spool, struct error *e)
{
	uint64_t before = spool->appends, near = before + FAR_BEHIND;

	if (spool->observer == NULL) {
		if (before == 0 || clock_steady() - spool->snapshot.loaded > REMAP_AFTER) {
			snapshot_load(spool, before - MIN(before, FAR_BEHIND), UINT64_MAX);
			near = MAX(before, spool->appends) + FAR_BEHIND;
		}
		if (spool_fold(spool, near, NULL, e) == -1)
			return -1;
		if (spool->appends == near)
			snapshot_load(spool, near, UINT64_MAX);
	}
	if ((spool->observer != NULL || spool->appends >= near) &&
		spool_fold(spool, UINT64_MAX, NULL, e) == -1)
		return -1;
	if (spool->appends > before)
		spool->last_news = clock_steady();
	return spool->appends > before;
}
