/* Doing one thing to many jobs. */
#ifndef CREEL_CLIENT_ACT_H
#define CREEL_CLIENT_ACT_H

#include "client/select.h"
#include "spool/spool.h"

/* Hears, in order, of each id that was not acted on. One that does not exist is REFUSED. */
typedef void refusal_handler(
	void *context, struct job_id id, enum ruling ruling, const struct error *why);

/*
 * Appends a record like the model (a cancel, hold, release, signal or requeue) for each id,
 * all at the cost of one append. Fails only if the journal does.
 */
int jobs_act(struct spool *spool, const struct record *model, const struct ids *ids,
	refusal_handler *refused, void *context, struct error *e);

#endif
