/* The journal as a table of events. */
#ifndef CREEL_CLIENT_EVENTS_H
#define CREEL_CLIENT_EVENTS_H

#include "base/people.h"
#include "base/table.h"
#include "client/target.h"
#include "spool/spool.h"

struct events {
	struct table table;
	struct job_id only; /* job 0 for every event */
	struct people people;
	struct buf text;
};

/* Fails, with nothing to close, for an unknown field. */
int events_open(struct events *events, FILE *stream, const struct table_options *options,
	struct job_id only, struct error *e);
/* Opens the spool, and adds a row for each event so far. Each later sync adds more. */
int events_recall(struct events *events, struct spool *spool, struct error *e);
void events_close(struct events *events);

#endif
