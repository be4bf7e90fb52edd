/* What the status files of all a run's nodes say, taken together. */
#ifndef CREEL_SPOOL_SETTLED_H
#define CREEL_SPOOL_SETTLED_H

#include "spool/spool.h"

/*
 * Whether every node that the run holds has acted on the record, and is ready. *done starts
 * at 0, and spares later calls about the same record the nodes that are. To wait for it,
 * listen for BELL_STATUS.
 */
bool status_all_settled(
	const struct spool *spool, const struct run *run, uint64_t record, uint32_t *done);
/* Whether any of its shares is leaving a node that has a daemon to report it gone. */
bool run_awaits_clean(const struct state *state, const struct run *run);
/*
 * Makes the clean record for those of the run's leaving shares that their nodes report
 * gone, with its strings in the pool. False if there are none, or, with `all`, as soon as
 * one is not.
 */
bool status_clean_record(const struct spool *spool, const struct run *run, bool all,
	struct record *record, struct pool *pool);

#endif
