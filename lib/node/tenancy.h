/* The daemon's side of each run's stay on its node: the logbook, and the shepherd. */
#ifndef CREEL_NODE_TENANCY_H
#define CREEL_NODE_TENANCY_H

#include <signal.h>

#include "node/crew.h"

#define TENANCY_RETRY (50 * MILLISECOND)

struct tenancy {
	uint64_t run, joined; /* as its share has them */
	usec_t arrived;       /* by the steady clock; 0 if before this daemon */
	struct logbook book;

	/* As of the last tenancies_match, and stale once the state changes. */
	const struct share *share; /* NULL if it is leaving, or gone */
	bool held;                 /* the journal still keeps resources for it */

	struct hand hand; /* its shepherd, if this daemon gave it that */
	int pidfd;        /* or -1; its shepherd, if another did */
	uint32_t starts;
	usec_t next_start;
	uint64_t size; /* stands for the size of the run that it was last told */
	bool behind;   /* an order could not be written */
	bool decided;  /* the first node has looked at the others, and... */
	struct entry decision;

	/* What has been made of it in the spool. */
	bool drained;
	uint64_t told;
	uint32_t others_ready;
};

/* Starts as { 0 }. */
struct tenancies {
	struct tenancy *all; /* in order of run, and then of joined */
	size_t count;
	size_t in_line; /* runs that wait for others to have started */
	struct crew crew;
	struct membership membership; /* the newest that a run has left, for the next */
	bool poked;                   /* a shepherd may have written something */
};

/* Finds those of an earlier daemon. */
int tenancies_load(struct tenancies *tenancies, const struct host *host, struct error *e);
void tenancies_free(struct tenancies *tenancies);
struct tenancy *tenancy_of(
	const struct tenancies *tenancies, const struct state *state, const struct share *share);
/* Whether anything is left here whose resources the journal has handed on, or soon will. */
bool tenancies_have_strays(const struct tenancies *tenancies, const struct host *host);

/* What becomes readable when the shepherd finishes or dies, or -1; and what to call then. */
int tenancy_watch(const struct tenancy *tenancy);
void tenancy_unattended(struct tenancies *tenancies, struct tenancy *tenancy);
/* Notes the end of one of the daemon's children, before that is reaped. */
void tenancies_bury(struct tenancies *tenancies, const struct host *host, const siginfo_t *end);
/* Finds each one's share. Call it before the next two, whenever the state has changed. */
void tenancies_match(
	struct tenancies *tenancies, const struct state *state, const struct node *node);
/* Writes a logbook for a share that has none, and gives that to a shepherd. */
void tenancy_admit(struct tenancies *tenancies, const struct host *host, struct spool *spool,
	const struct share *share);
/* Instructs, replaces and forgets shepherds. Returns when to call again if nothing happens. */
usec_t tenancies_tend(struct tenancies *tenancies, const struct host *host, struct spool *spool);

static inline bool
share_leads(const struct state *state, const struct share *share)
{
	return !share->leaving &&
		state_run(state, share->run)->first_share == share_row(state, share);
}

/* Whether the journal's hello for this node is from this host and boot. */
static inline bool
host_is_node(const struct host *host, const struct state *state, const struct node *node)
{
	return same(state_text(state, node->boot), host->incarnation);
}

#endif
