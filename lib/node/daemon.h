/*
 * A node's daemon. It keeps nothing that it cannot find again in the journal and the
 * logbooks: each round compares the two, acts on the host, and reports to the spool.
 */
#ifndef CREEL_NODE_DAEMON_H
#define CREEL_NODE_DAEMON_H

#include "node/host.h"

struct daemon_options {
	const char *node; /* NULL for this host's name */
	struct title title;
	void (*log)(const char *message);
};

/*
 * Serves the node until a signal or a successor ends that; its jobs go on. Once it has
 * begun, it waits out a spool that cannot be reached.
 */
int daemon_run(const struct daemon_options *options, struct error *e);

#endif
