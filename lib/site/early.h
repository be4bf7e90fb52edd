/*
 * A claim is an append of its own so that a run sent to a dead node can go elsewhere. A node
 * that is running one short job after another, or whose daemon can be seen running on this
 * host, is as sure to be alive as if it had just claimed, so its starts carry their claims.
 */
#ifndef CREEL_SITE_EARLY_H
#define CREEL_SITE_EARLY_H

#include "spool/spool.h"

void starts_claim_early(const struct spool *spool, struct record *records, size_t count);

#endif
