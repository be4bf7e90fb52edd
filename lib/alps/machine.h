/* ALPS's compute nodes as creel's, and creel's shares as ALPS counts them. */
#ifndef CREEL_ALPS_MACHINE_H
#define CREEL_ALPS_MACHINE_H

#include "alps/ledger.h"

/* Records how the nodes differ from an inventory that was asked for after record `asked`. */
void machine_update(struct entries *entries, const struct spool *spool,
	const struct basil_reply *inventory, uint64_t asked);
/* Fills in the shapes of a RESERVE, which live in the pool. */
void machine_shapes(struct basil_request *request, const struct state *state,
	const struct share *reservation, struct pool *pool);

#endif
