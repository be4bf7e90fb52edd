/*
 * The journal's files. Appends are numbered from 0, and kept in buckets:
 *
 *	journal/B/N       append N, linked there once it was whole and synced
 *	journal/B/drafts  where appends are written first
 *	journal/B.pack    all of a full bucket's appends, which replaces it
 *	journal/checkpoint.N  the state before append N, so that older packs can go
 *
 * No lock, clock or cached lookup is relied on, only this: every link and every new
 * bucket comes out of the drafts of that bucket or an earlier one, and a packer
 * removes those first. So once a name is freed, nobody can use it again, however
 * long they slept. t/model/journal.pml checks that.
 */
#ifndef CREEL_SPOOL_JOURNAL_H
#define CREEL_SPOOL_JOURNAL_H

#include "base/file.h"

#define BUCKET_APPENDS 128
#define CHECKPOINT_PREFIX "checkpoint."

struct journal_path {
	char text[96];
};

/* journal/B, followed by the suffix. */
struct journal_path bucket_path(uint64_t bucket, const char *suffix);
struct journal_path append_path(uint64_t number);

struct journal_path checkpoint_path(uint64_t number);

/* The numbers in the journal's names of the form PREFIX N SUFFIX, rising. Free them. */
struct numbers {
	uint64_t *number;
	size_t count;
};

int journal_list(
	int spool, const char *prefix, const char *suffix, struct numbers *found, struct error *e);

/* Makes a bucket out of turn, for a journal that goes on from a checkpoint. */
int bucket_create(int spool, uint64_t bucket, struct error *e);
/* Makes the journal with its first append, unless it exists. */
int journal_create(int spool, const struct buf *first, struct error *e);

/* Starts as { 0 }, and keeps a pack while its appends are read in turn. */
struct journal_reader {
	bool remote;    /* listings may be old */
	bool following; /* it has just seen the end, on a local spool, and need not list again */
	struct buf bytes;
	uint64_t next;
	size_t offset;
};

/*
 * Finds a checked append, which the caller may change in place. Returns 0 if the journal
 * ends before it. On damage, errno is EBADMSG; if a checkpoint has replaced it, ESPIPE.
 */
int journal_read(int spool, struct journal_reader *reader, uint64_t number, char **text,
	size_t *length, struct error *e);

/* An append on its way in. Starts as { 0 }. */
struct draft {
	struct journal_path path;
};

/* Writes a draft for this number or a later one, and syncs it along with the other files. */
int draft_write(int spool, struct draft *draft, uint64_t number, const struct buf *bytes,
	const int *others, int other_count, struct error *e);
/* Links it as this number. Whatever a failure says, only reading that number tells. */
int draft_link(int spool, const struct draft *draft, uint64_t number, struct error *e);
void draft_remove(int spool, struct draft *draft);
/* Makes the name of this append, and so of all before it, durable. */
int journal_sync(int spool, uint64_t number, struct error *e);

/* Goes back from a bucket to the oldest that is not packed. */
int journal_oldest_bucket(int spool, uint64_t *bucket, struct error *e);
/* Replaces a full bucket with its pack. Only the oldest: earlier drafts could reach into it. */
int bucket_pack(int spool, uint64_t bucket, struct error *e);

#endif
