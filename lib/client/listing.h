/* The table of jobs that creel-stat prints. */
#ifndef CREEL_CLIENT_LISTING_H
#define CREEL_CLIENT_LISTING_H

#include "base/people.h"
#include "base/table.h"
#include "client/facts.h"
#include "client/target.h"
#include "spool/spool.h"

struct listing {
	struct table table;
	bool forecast; /* the reason also gives the expected start */
	usec_t now;
	struct explainer explainer;
	struct people people;
	struct buf text;
	text_t request; /* the last that was read, since neighbours tend to share one */
	struct amounts asked;

	/* The row being written. */
	const struct spool *spool;
	const struct state *state;
	struct target target;
};

/* Fails, with nothing to close, for an unknown field. rows is how many there will be. */
int listing_open(struct listing *listing, FILE *stream, const struct table_options *options,
	size_t rows, struct error *e);
/* Fails if there is no such job. */
int listing_add(
	struct listing *listing, const struct spool *spool, struct job_id id, struct error *e);
void listing_close(struct listing *listing);

#endif
