/*
 * Appends are scarce, so a node that has just sent ends lets the next ones wait a moment for
 * company. A job that ends alone never lingers.
 */
#ifndef CREEL_NODE_LINGER_H
#define CREEL_NODE_LINGER_H

#include "node/report.h"

/* A run that ends within this time costs more to record than to run. */
#define SHORT_RUN (50 * MILLISECOND)

/* Drops the report's records if they can wait, and returns until when; else FOREVER. */
usec_t ends_linger(
	struct report *report, const struct tenancies *tenancies, const struct node *node);

#endif
