/* The first node of a wide run reads the status of the others, and acts for them all. */
#ifndef CREEL_NODE_GATHER_H
#define CREEL_NODE_GATHER_H

#include "node/report.h"

/* Starts as { 0 }. */
struct gathering {
	struct followed {
		uint64_t run;
		usec_t patience; /* when to stop waiting for all the nodes, and record some */
	} * runs;
	size_t count;

	/* As of the last gather. */
	bool waiting; /* for some status to change */
	usec_t due;
};

/* Notes the wide runs that this node leads, so that they are followed past their end. */
void gather_follow(struct gathering *gathering, const struct state *state, const struct node *node);
/*
 * Adds records for the nodes that are clean, and decides for tenancies: that all prologues
 * are over, or that a command on each node has ended on all.
 */
void gather(struct gathering *gathering, struct tenancies *tenancies, const struct spool *spool,
	struct report *report);
void gather_free(struct gathering *gathering);

#endif
