/* When silence makes a node down, and its jobs lost. */
#ifndef CREEL_SCHED_LIVENESS_H
#define CREEL_SCHED_LIVENESS_H

#include "model/state.h"

/* Whether the node's silence could call for a record. */
bool liveness_matters(const struct node *node);
/* Makes the down or lose record that so long a silence calls for, if any. It copies nothing. */
bool liveness_record(
	const struct state *state, uint32_t index, usec_t silence, struct record *record);

#endif
