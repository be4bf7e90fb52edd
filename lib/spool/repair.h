/* Verifying the journal, and going on after damage. */
#ifndef CREEL_SPOOL_REPAIR_H
#define CREEL_SPOOL_REPAIR_H

#include "spool/spool.h"

enum soundness { SPOOL_SOUND, CACHE_WRONG, JOURNAL_DAMAGED };

/*
 * Reads the whole journal, and compares the result with the snapshot. Unless all is sound,
 * says what is wrong in e. It leaves the spool open, with the journal's state if there is one.
 */
int spool_verify(struct spool *spool, struct error *e);
int cache_discard(const struct spool *spool, struct error *e);

struct salvage {
	uint64_t lost; /* records that could not be read */
	uint32_t held; /* jobs put on hold, because a lost record may have started them */
	char kept_in[32];
};

/*
 * Ends the damaged journal with a checkpoint of all that can be known, and sets it aside.
 * If a snapshot is past the damage, nothing is lost. After a crash, just call it again.
 */
int journal_repair(struct spool *spool, struct salvage *salvage, struct error *e);

#endif
