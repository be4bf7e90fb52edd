/* From a description to a job in the spool. */
#ifndef CREEL_DESCRIBE_SUBMIT_H
#define CREEL_DESCRIBE_SUBMIT_H

#include "describe/description.h"

/*
 * Like spool_open, but has creel-init make the spool if there is none. It tells the job what the
 * site ignores, so it comes before scripts and job files are read.
 */
int submit_open(struct spool *spool, struct description *job, struct error *e);
/* Prepares the job and queues it durably. A known --key gives the id that it gave before. */
int submit(struct spool *spool, struct description *job, uint32_t *id, struct error *e);
/* For a job just queued: whether nothing is there to run it, and if so, what to say. */
bool submit_stranded(const struct spool *spool, uint32_t id, struct error *advice);

/* Refuses what submit would, and otherwise adds what --dry-run shows. */
int submit_preview(
	struct buf *out, struct description *job, const struct state *state, struct error *e);

#endif
