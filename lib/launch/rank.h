/* One process of a step, as its proxy sees it: rank.c starts it, relay.c tends its streams. */
#ifndef CREEL_LAUNCH_RANK_H
#define CREEL_LAUNCH_RANK_H

#include "launch/link.h"
#include "launch/step.h"

struct stream {
	int fd;
	struct buf held; /* the start of a line */
	bool within_line;
};

struct local_rank {
	uint32_t number, local;
	pid_t pid;
	struct error *failure; /* shared with the child, which says here why it could not exec */
	bool gone;
	struct stream streams[2]; /* output and errors */
	int input;                /* for rank 0 */
	struct stream pmi;
	enum wiring wiring;
	bool in_barrier;
};

/* The step's ranks on this node, in an array for the caller to free. */
struct local_rank *ranks_on(const struct step *step, uint32_t node, uint32_t *count);
/* cpus maps the job's cores here to processors, as machine_cpus writes it. */
int rank_start(struct local_rank *rank, const struct step *step, const char *cpus, struct error *e);
/* For a rank on a terminal; the size is as in FRAME_WINDOW. */
void rank_set_window(const struct local_rank *rank, uint32_t size);
/* Reads once from a stream and sends on its whole lines. Returns how much was read. */
size_t rank_relay(struct local_rank *rank, int which, const struct step *step, struct link *link);
/* Sends on what it wrote before it ended, and closes its descriptors. */
void rank_finish(struct local_rank *rank, const struct step *step, struct link *link);

#endif
