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

/* Completes the description with this process's and the site's defaults, or refuses it. */
int submit_prepare(struct description *job, const struct state *state, struct error *e);
/* All of that but asking whether the job could ever run. */
int submit_complete(struct description *job, const struct state *state, struct error *e);
/* The part of that which an altered job goes through again. */
int submit_check(struct description *job, const struct state *state, struct error *e);
/* The part of that which sets request and spec.request. Terms that it already has are altered. */
int submit_request(struct description *job, const struct state *state, struct error *e);
/* Does what submit_prepare does, and adds what --dry-run shows. */
int submit_preview(
	struct buf *out, struct description *job, const struct state *state, struct error *e);

#endif
