/* The PMI-1 wire protocol, which MPICH and its kin speak, for the ranks of one node. */
#ifndef CREEL_LAUNCH_PMI_H
#define CREEL_LAUNCH_PMI_H

#include "launch/rank.h"

/* Of its fences; PMIx's are numbered from 1. */
enum { PMI_TICKET };

struct pmi {
	const struct step *step;
	struct link *link;
	struct local_rank *ranks;
	uint32_t count, waiting;
	void *pairs;       /* a search tree of KEY=VALUE */
	struct buf recent; /* the pairs put here since the last barrier, each with a NUL */
};

/* Reads from a rank, and answers each whole request. */
void pmi_serve(struct pmi *pmi, struct local_rank *rank);
/* Takes in every node's pairs, and lets the ranks out of the barrier. */
void pmi_fenced(struct pmi *pmi, const struct frame *frame);
/* Aborts the step if ranks wait in a barrier for one that is gone. */
void pmi_check(struct pmi *pmi);
void pmi_free(struct pmi *pmi);

#endif
