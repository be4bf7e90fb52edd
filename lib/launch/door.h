/* How a step's proxies reach creel-run, and how each side knows the other. */
#ifndef CREEL_LAUNCH_DOOR_H
#define CREEL_LAUNCH_DOOR_H

#include "launch/link.h"
#include "launch/step.h"

/* Callers that have yet to prove the secret. The longest waiting makes room for the next. */
enum { DOOR_CALLERS = 64, DOOR_POLLS = 1 + DOOR_CALLERS };

struct door {
	int fd;
	struct link callers[DOOR_CALLERS];
	unsigned next;
};

/* Listens on loopback, or on every interface if the step has an address. Sets its secrets. */
int door_open(struct door *door, struct step *step, struct error *e);
void door_poll(const struct door *door, struct pollfd fds[DOOR_POLLS]);
/* Gives each caller that proves the secret to its node's link, if that never had one. */
void door_serve(struct door *door, const struct pollfd fds[DOOR_POLLS], const struct step *step,
	struct link *links, size_t count);
void door_close(struct door *door);

/* The other side: connects as this node's proxy. */
int door_call(const struct step *step, uint32_t node, struct link *link, struct error *e);

#endif
