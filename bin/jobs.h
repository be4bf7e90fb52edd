/* What the commands that take jobs share. Each of these leaves if it fails. */
#ifndef CREEL_BIN_JOBS_H
#define CREEL_BIN_JOBS_H

#include "cli.h"
#include "client/select.h"
#include "spool/spool.h"

static inline void
open_spool(struct spool *spool)
{
	struct error e;

	if (spool_open(spool, &e) == -1)
		fail(&e);
}

static inline void
open_spool_to_write(struct spool *spool)
{
	struct error e;

	if (spool_open_writer(spool, &e) == -1)
		fail(&e);
}

/* The caller frees the ids. */
static inline struct ids
selected(const struct selection *selection, const struct spool *spool)
{
	struct ids ids = { 0 };
	struct error e;

	if (selection_find(selection, &spool->state, &ids, &e) == -1)
		fail(&e);
	return ids;
}

struct refusals {
	bool named; /* the jobs were given by id */
	int status;
};

/* A refusal_handler. Whoever acts on all that match does not mind that one has just ended. */
static inline void
note_refusal(void *context, struct job_id id, enum ruling ruling, const struct error *why)
{
	struct refusals *refusals = context;

	(void)id;
	if (ruling == TOO_LATE && !refusals->named)
		return;
	warnx("%s", why->text);
	if (refusals->status != EXIT_FAILED)
		refusals->status = ruling == TOO_LATE ? EXIT_NO_EFFECT : EXIT_FAILED;
}

#endif
