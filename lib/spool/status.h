/*
 * Each node's daemon keeps a status file, so that a heartbeat or a wide job costs no
 * append. The file says: all that the journal asked of this node, up to record `acted`,
 * is done, but for the runs marked busy. That stays true however stale a reader's copy.
 */
#ifndef CREEL_SPOOL_STATUS_H
#define CREEL_SPOOL_STATUS_H

#include <limits.h>

#include "spool/spool.h"

/* A node's part in a run that has, or had, more than one share. */
struct presence {
	uint64_t run;
	bool busy;       /* not yet ready for it, or not yet clean of what is leaving */
	bool working;    /* its --each-node command has not ended here */
	uint32_t status; /* of that command, as a shell would give it */
	usec_t cpu_time; /* these two once the run has left the node */
	uint64_t peak_mem;
};

/* Starts as { 0 }, and may be read into again and again. */
struct node_status {
	uint64_t beat; /* differs after each write; it need not rise across daemons */
	uint64_t acted;
	usec_t clock; /* the node's own, when it wrote: only to diagnose skew */
	char host[HOST_NAME_MAX + 1];
	struct presence *runs;
	size_t count;
};

/* The daemon writes at least this often. */
usec_t status_period(const struct state *state);
int status_write(
	struct spool *spool, const char *node, const struct node_status *status, struct error *e);
/* A failure is no news: the daemon has never run (ENOENT), or is writing just now. */
int status_read(
	const struct spool *spool, const char *node, struct node_status *status, struct error *e);
void status_free(struct node_status *status);

/* Whether the node has done for this run all that was asked up to this record. */
bool status_settled(const struct node_status *status, uint64_t run, uint64_t record);
/* Its part in the run: all zero if it has none. */
struct presence status_presence(const struct node_status *status, uint64_t run);

#endif
