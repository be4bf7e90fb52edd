/* What a node tells the spool: records, and its status file. */
#ifndef CREEL_NODE_REPORT_H
#define CREEL_NODE_REPORT_H

#include "node/health.h"
#include "node/tenancy.h"
#include "spool/status.h"

/* The key of the drains that a passed health check undoes. */
#define HEALTH_DRAIN "health"

/* Starts as { 0 }. */
struct report {
	struct record *records;
	size_t count;
	struct pool pool;
	usec_t ends_sent; /* when the last ends went */

	bool greeted; /* this daemon has said hello */
	struct node_status status;
	bool news;             /* somebody may be waiting for the status */
	uint64_t told_leaving; /* the latest share to leave before it had a tenancy */
};

struct record *report_add(struct report *report, struct record record);
/* Adds the records that are due, and makes the status. Call it straight after tenancies_tend. */
void report_compose(struct report *report, struct tenancies *tenancies, struct health *health,
	const struct host *host, const struct state *state, const struct node *node);
/* Drops the records. */
void report_clear(struct report *report);
void report_free(struct report *report);

#endif
