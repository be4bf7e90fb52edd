/*
 * PMIx on standby. Starting libpmix costs more than all the rest of a step, and most commands
 * never speak to it. So the proxy only listens where it has told the ranks that the server
 * is, and starts creel-pmix for the first to call.
 */
#ifndef CREEL_LAUNCH_STANDBY_H
#define CREEL_LAUNCH_STANDBY_H

#include "launch/link.h"
#include "launch/step.h"

/* The descriptors that creel-pmix starts with. */
enum { STANDBY_LINK = STDIN_FILENO, STANDBY_LISTENER = 3 };

/* Starts as { -1, .link.fd = -1 }. */
struct standby {
	int listener; /* until creel-pmix has it */
	pid_t pid;
	struct link link;
};

/* Listens, and tells the ranks where in their environment, unless creel-pmix was not built. */
int standby_open(struct standby *standby, struct step *step, uint32_t node, struct error *e);
/* Starts creel-pmix. */
int standby_wake(struct standby *standby, struct step *step, struct error *e);

/* PMIx's names. libpmix takes a caller's word for its uid, so only the ranks know their own. */
const char *namespace_of_ranks(struct step *step);
const char *namespace_of_servers(struct step *step);

#endif
