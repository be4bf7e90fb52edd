/* A personal cluster whose daemons all run on this machine. Their locks say which are alive. */
#ifndef CREEL_SITE_LOCAL_H
#define CREEL_SITE_LOCAL_H

#include "spool/spool.h"

#define LOCAL_NODES_MAX 2000

struct local_daemon {
	const char *node; /* NULL for the scheduler */
	const char *lease, *log;
	bool wanted; /* false for a node that was removed, or a scheduler that was declined */
	pid_t pid;   /* 0 if it does not run */

	pid_t child;    /* while it is being started */
	uint64_t hello; /* its node's, before that */
};

struct local {
	struct spool *spool;
	int host_dir;
	struct local_daemon *daemons; /* the scheduler, then the nodes that are wanted or running */
	size_t count;
	size_t nodes, cores; /* once it has started */
	struct pool pool;
};

enum local_state { LOCAL_STOPPED, LOCAL_SUSPENDED, LOCAL_RUNNING };

int local_open(struct local *local, struct spool *spool, struct error *e);
enum local_state local_daemon_state(const struct local_daemon *daemon);
/* Fails unless all that is wanted runs. */
int local_check(const struct local *local, struct error *e);
/* Starts what does not run, and returns once all is ready for work. */
int local_start(struct local *local, bool scheduler, struct error *e);
/* Ends the daemons and marks their nodes down. Jobs run on. */
int local_stop(struct local *local, struct error *e);
void local_close(struct local *local);

#endif
