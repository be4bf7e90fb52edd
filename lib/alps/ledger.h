/* What ties ALPS's reservations to the journal's. */
#ifndef CREEL_ALPS_LEDGER_H
#define CREEL_ALPS_LEDGER_H

#include "alps/basil.h"
#include "model/alps.h"
#include "spool/spool.h"

/* Records for one append, which may point into the state. Starts as { 0 }. */
struct entries {
	struct record *records;
	size_t count;
	struct pool pool;
};

/* Appends them, if there are any, and starts afresh. */
int entries_append(struct entries *entries, struct spool *spool, struct error *e);

/* Adds a record about the reservation, for the caller to complete. */
struct record *ledger_note(struct entries *entries, const struct state *state,
	const struct share *reservation, enum record_type type) NEVER_NULL;
/* ALPS has let go: frees the nodes, and undrains them. */
void ledger_vacate(
	struct entries *entries, const struct state *state, const struct share *reservation);
/* Drains those of its nodes that are not drained already. */
void ledger_drain(struct entries *entries, const struct state *state,
	const struct share *reservation, const char *reason);
/* Whether the node was drained so, and the undoing of just that. */
bool ledger_drained(const struct state *state, const struct node *node);
void ledger_undrain(struct entries *entries, const struct state *state, const struct node *node);

/* "JOB.SPOOL.RECORD". ALPS keeps it, so a reservation whose id was lost can be found. */
struct batch_id {
	char text[64];
};

struct batch_id ledger_batch_id(const struct spool *spool, const struct share *reservation);
/* The reservation's id in an inventory; 0 if ALPS does not have it. */
uint32_t ledger_look_up(const struct spool *spool, const struct share *reservation,
	const struct basil_reply *inventory);
/* Whether this spool made it and no run has it. Fold the journal after taking the inventory. */
bool ledger_orphan(const struct spool *spool, const struct basil_reservation *listed);

#endif
