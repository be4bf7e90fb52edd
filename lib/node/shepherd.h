/*
 * A shepherd looks after one run on one node, from its prologue to its epilogue. It needs
 * neither the daemon nor the spool: it takes its orders from the logbook, and leaves the
 * outcome there. SIGCHLD is how shepherd and daemon wake each other, since that signal
 * harms nobody who has come by the same process number.
 */
#ifndef CREEL_NODE_SHEPHERD_H
#define CREEL_NODE_SHEPHERD_H

#include "node/duty.h"

/*
 * Forks one, which takes up wherever the logbook leaves off. fd is the logbook, locked;
 * share is NULL if the run has left the node. Returns as fork does to a parent.
 */
pid_t shepherd_start(const struct host *host, struct spool *spool, struct logbook *book, int fd,
	const struct share *share);

#endif
