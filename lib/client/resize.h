/*
 * Changing the size of a running job. Only resize_wait blocks; a caller with an event loop
 * calls spool_wait(BELL_JOURNAL | BELL_STATUS), spool_sync and resize_poll in its place.
 */
#ifndef CREEL_CLIENT_RESIZE_H
#define CREEL_CLIENT_RESIZE_H

#include "model/job.h"
#include "spool/spool.h"

enum resize_stage {
	RESIZE_ASKED,   /* a request waits for the scheduler */
	RESIZE_DECIDED, /* the change is made, but not every node has acted on it */
	RESIZE_DONE,
	RESIZE_VOID /* it ended without effect: withdrawn, declined, or too late */
};

/* Starts as { 0 }, and follows one change. */
struct resize {
	enum resize_stage stage;
	struct buf nodes;                /* gained or given up, with commas, once decided */
	struct error why;                /* of RESIZE_VOID */
	uint64_t run, request, decision; /* records */
	uint32_t settled;                /* nodes known to have acted */
};

/* Each of these starts following a change, or fails if it is refused. run is a run's id. */
int resize_grow(
	struct spool *spool, uint64_t run, uint32_t count, struct resize *resize, struct error *e);
/* Gives up the listed nodes or, if that is NULL, the last so many. */
int resize_shrink(struct spool *spool, uint64_t run, uint32_t count, const char *nodes,
	struct resize *resize, struct error *e);
/* A node of NULL is the first. */
int resize_return_cores(struct spool *spool, uint64_t run, const char *node, uint32_t count,
	struct resize *resize, struct error *e);
/*
 * Withdraws the request that resize follows or, if none, the run's latest: RESIZE_VOID if
 * that was in time, RESIZE_DECIDED if it had been granted. Fails if there is none.
 */
int resize_withdraw(struct spool *spool, uint64_t run, struct resize *resize, struct error *e);
/* Answers an offer. A decline that was in time is RESIZE_DONE, with no nodes. */
int resize_answer(struct spool *spool, uint64_t run, uint64_t offer, bool accept,
	struct resize *resize, struct error *e);

/* Brings the stage up to date with the spool's state and the nodes' status files. */
enum resize_stage resize_poll(struct spool *spool, struct resize *resize);
/* Until it is done or void, the timeout passes, or a signal that mask lets in is handled. */
int resize_wait(struct spool *spool, struct resize *resize, usec_t timeout, const sigset_t *mask,
	struct error *e);
/* The same, but a request that is still pending then is withdrawn. */
int resize_see_through(struct spool *spool, struct resize *resize, usec_t timeout,
	const sigset_t *mask, struct error *e);
void resize_free(struct resize *resize);

/* The id of the run of a running job or task. */
int running_find(const struct state *state, struct job_id id, uint64_t *run, struct error *e);
/* Waits for run_offer() to give one. It is left NULL at the timeout. Fails if the run ends. */
int offer_wait(struct spool *spool, uint64_t run, usec_t timeout, const struct change **offer,
	struct error *e);

#endif
