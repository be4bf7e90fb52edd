/*
 * A claim is an append of its own so that a run sent to a dead node can go elsewhere. A node
 * that is running one short job after another is as sure to be alive as if it had just claimed,
 * so its starts carry their claims with them.
 */
#ifndef CREEL_SITE_EARLY_H
#define CREEL_SITE_EARLY_H

#include "model/state.h"

void starts_claim_early(
	const struct state *state, struct record *records, size_t count, usec_t now);

#endif
