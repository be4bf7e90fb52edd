/*
 * A shepherd looks after one run on one node, from its prologue to its epilogue. It needs
 * neither the daemon nor the spool: it takes its orders from the logbook, and leaves the
 * outcome there. SIGCHLD is how shepherd and daemon wake each other, since that signal
 * harms nobody who has come by the same process number.
 */
#ifndef CREEL_NODE_SHEPHERD_H
#define CREEL_NODE_SHEPHERD_H

#include "node/cgroup.h"
#include "node/host.h"
#include "node/logbook.h"

#define SHEPHERD_NAME "creel-shepherd"

/*
 * Takes up wherever the logbook leaves off, and returns once nothing of the run is left.
 * fd is the logbook, locked. The caller has no children, and has SIGCHLD blocked. The group
 * is left for the next run if it is as good as new, and is otherwise removed.
 */
void shepherd_serve(const struct host *host, struct logbook *book, int fd, struct cgroup *group);

#endif
