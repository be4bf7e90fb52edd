/* Which jobs qstat and qselect show. */
#ifndef CREEL_PBS_QUERY_H
#define CREEL_PBS_QUERY_H

#include "client/select.h"
#include "pbs/pbs.h"

/* Starts as { 0 }. */
struct query {
	struct selection selection; /* its users, and whether finished jobs count */
	const char *states;         /* letters; NULL for any */
	bool subjobs;               /* an array is followed by its subjobs */
	bool arrays_only;
};

/* Takes -u, -x, -H and -J, which the two have in common. Returns as selection_option does. */
int query_option(struct query *query, int option, const char *argument, struct error *e);
/* Adds the jobs of an operand: an id, or a destination. NULL is every queue. */
enum pbs_code query_find(const struct query *query, const struct state *state, const char *operand,
	struct ids *found, struct error *e);

#endif
