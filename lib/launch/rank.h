/* One process of a step, as its host sees it: starting it, and its streams. */
#ifndef CREEL_LAUNCH_RANK_H
#define CREEL_LAUNCH_RANK_H

#include "launch/link.h"
#include "launch/step.h"

/* A longer line is passed on in pieces. */
#define LINE_LENGTH_MAX ((size_t)1 << 20)

struct stream {
	int fd;
	struct buf held; /* the start of a line */
	bool within_line;
};

enum wiring { WIRING_UNUSED, WIRING_JOINED, WIRING_FINALIZED };

struct local_rank {
	uint32_t number, local;
	pid_t pid; /* 0 until it is started */
	bool gone;
	struct stream streams[2]; /* output and errors */
	int input;                /* for rank 0 */
	struct stream pmi;
	enum wiring wiring;
	bool in_barrier;
};

/* What the ranks on a node start with. */
struct setup {
	const struct step *step;
	struct words environment;
	struct words cpus; /* "CORE=CPU,CPU" for each core of the job's that is real */
	struct pool pool;
};

/* Suits the step to this node, whose job variables are in this process's environment. */
int setup_make(struct setup *setup, struct step *step, const char *cpus, struct error *e);

/* more holds further variables, each with a NUL. */
int rank_start(struct local_rank *rank, const struct setup *setup, const char *more, size_t length,
	struct error *e);
/* Reads once from a stream and sends on its whole lines. Returns how much was read. */
size_t rank_relay(struct local_rank *rank, int which, const struct step *step, struct link *link);
/* Sends on what it wrote before it ended, and closes its descriptors. */
void rank_finish(struct local_rank *rank, const struct step *step, struct link *link);

#endif
