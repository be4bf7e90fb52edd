/*
 * Requests to ALPS, side by side. Each is one run of apbasil, which is killed if it
 * takes too long. Nothing here blocks but apbasil_wait.
 */
#ifndef CREEL_ALPS_APBASIL_H
#define CREEL_ALPS_APBASIL_H

#include <bsd/sys/queue.h>
#include <poll.h>
#include <sys/types.h>

#include "alps/basil.h"
#include "spool/conf.h"

#define APBASIL_PROCESSES_MAX 256

/* One request at a time, and its reply. Starts as { 0 }. */
struct call {
	void *owner;
	enum basil_method method;
	bool pending;       /* until apbasil_next returns it */
	usec_t due;         /* it is not sent sooner */
	usec_t sent, ended; /* by the clock of its apbasil */
	struct basil_reply reply;

	/* The rest is private. */
	TAILQ_ENTRY(call) link;
	struct buf request;
	struct basil_reader *reader;
	pid_t pid;
	int output; /* -1 once it has ended */
	bool heard; /* nothing more is wanted but its exit */
	bool killed;
};

struct apbasil {
	const struct conf *conf;
	usec_t (*clock)(void);
	usec_t limit;
	TAILQ_HEAD(calls, call) waiting, running, answered; /* waiting is in order of due */
	size_t running_count;
};

/* Fails unless the path, or the name in $PATH, is a program. */
int apbasil_check(const char *name, struct error *e);
void apbasil_init(struct apbasil *apbasil, const struct conf *conf, usec_t (*clock)(void));
/* Queues the request, and frees the call's last reply. */
void apbasil_ask(struct apbasil *apbasil, struct call *call, const struct basil_request *request,
	usec_t due);
/* Starts, reads, kills and reaps as need be. Returns a call that has ended, or NULL. */
struct call *apbasil_next(struct apbasil *apbasil);
/* What to wait for before apbasil_next: fills fds, and returns the timeout. */
usec_t apbasil_watch(
	const struct apbasil *apbasil, struct pollfd fds[APBASIL_PROCESSES_MAX], size_t *count);
/* Returns the next call to end; NULL if none is pending. */
struct call *apbasil_wait(struct apbasil *apbasil);
/* For a call that is not pending. */
void call_free(struct call *call);

#endif
