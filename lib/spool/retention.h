/* Keeps the spool bounded, as history.keep and history.max_jobs say. */
#ifndef CREEL_SPOOL_RETENTION_H
#define CREEL_SPOOL_RETENTION_H

#include "spool/spool.h"

/*
 * If it is due, forgets old jobs, writes a checkpoint, and removes what no longer counts.
 * Otherwise it does no I/O. Returns 1 if it appended. Pointers into the state go stale.
 */
int retention_enforce(struct spool *spool, usec_t now, struct error *e);

#endif
