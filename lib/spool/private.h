/* What the files behind spool.h share. */
#ifndef CREEL_SPOOL_PRIVATE_H
#define CREEL_SPOOL_PRIVATE_H

#include "spool/frame.h"
#include "spool/spool.h"

#define END_BELLS 2048
#define SPOOL_UNOPENED ((struct spool){ .dir = -1, .bells = { -1, -1, -1 } })

/* Opens the spool at conf.spool, without folding anything. */
int spool_attach(struct spool *spool, struct error *e);

/* fold.c */
/* The append that a writer is looking for, and what it learns of it. */
struct own_append {
	struct token id;
	size_t count;
	struct verdict *verdicts; /* or NULL */
	bool found;
	bool ends[END_BELLS]; /* which bells it calls for */
};

/* Folds until so many appends are in, or own is found, or the journal ends. */
int spool_fold(struct spool *spool, uint64_t until, struct own_append *own, struct error *e);
/* Goes back to before the first record. */
void spool_rewind(struct spool *spool);

/* append.c */
int spool_append_as(struct spool *spool, const struct author *author, const struct record *records,
	size_t count, struct verdict *verdicts, struct error *e);
/* Lets go of what spool_sync_first was given. */
void unsynced_close(struct spool *spool);

#define APPEND_UNSEEN "the journal does not show what was added to it"

/* helper.c */
int helper_start(struct spool *spool, struct error *e);
int helper_append(struct spool *spool, const struct record *records, size_t count,
	struct verdict *verdicts, struct error *e);
/* Lets one that was started go on with what it has been given, and waits for it. */
void helper_finish(struct spool *spool, struct buf *said);

/* snapshot.c */
/* Replaces the state with the newest snapshot if that has from least to most appends in it. */
bool snapshot_load(struct spool *spool, uint64_t least, uint64_t most);
/* Notes how far the newest goes. False if it builds on another base than the state does. */
bool snapshot_peek(struct spool *spool);
int snapshot_save(struct spool *spool, struct error *e);

/* checkpoint.c */
int checkpoint_write(const struct spool *spool, struct error *e);
/* Moves on to a later checkpoint: the next one for an observer, else the newest. */
int checkpoint_load(struct spool *spool, struct error *e);

/* upkeep.c. With patience 2, twice as much must have piled up. With 0, it waits for nothing. */
void upkeep(struct spool *spool, unsigned patience);

/* bell.c */
int bells_make(int spool, struct error *e);
/* Before a record is applied: which jobs could it end? */
void bells_note(struct own_append *own, const struct state *state, const struct record *record);
void bells_ring(struct spool *spool, const struct own_append *own);

#endif
