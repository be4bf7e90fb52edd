/*
 * The daemon's shepherds. One that has finished waits a moment for another run, with the
 * last one's directory and cgroup, since making those anew costs more than a short job does.
 * Each has a socket to the daemon: a locked logbook goes one way, and "finished" the other.
 */
#ifndef CREEL_NODE_CREW_H
#define CREEL_NODE_CREW_H

#include "node/host.h"
#include "node/logbook.h"

struct hand {
	pid_t pid; /* 0 for none */
	int line;  /* readable once it has finished or died */

	/* While it is idle. */
	char *spare; /* where its last directory is, if that was fit to use again */
	uid_t spare_owner;
};

/* The idle ones. Starts as { 0 }. */
struct crew {
	struct hand *idle;
	size_t count;
};

/* Takes an idle shepherd, or else starts one. Its pid is 0 if there is none to be had. */
struct hand crew_take(struct crew *crew, const struct host *host, struct spool *spool, uid_t uid);
/* If this does not reach it, its line says so. */
void hand_assign(struct hand *hand, int logbook);
/* For when its line is readable: takes it back, or lets go of it. */
void crew_return(struct crew *crew, struct hand *hand, const struct logbook *book);
void hand_dismiss(struct hand *hand);
/* Forgets a process that has ended. False if it was not an idle shepherd. */
bool crew_bury(struct crew *crew, pid_t pid);
void crew_free(struct crew *crew);

#endif
