/*
 * A login node's agent: it does for ALPS's nodes what a daemon does for others. All that it
 * must do follows from the journal and from ALPS's inventory, so it may be killed at any time.
 */
#ifndef CREEL_ALPS_AGENT_H
#define CREEL_ALPS_AGENT_H

#include "spool/spool.h"

/* Returns only if the spool fails, and then the process should end. */
int agent_serve(struct spool *spool, const char *node, teller *complain, struct error *e);

#endif
