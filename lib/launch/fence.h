/* Gathering at creel-run: a fence is complete when each node of its ranks has given a part. */
#ifndef CREEL_LAUNCH_FENCE_H
#define CREEL_LAUNCH_FENCE_H

#include <bsd/sys/queue.h>

#include "launch/link.h"
#include "launch/step.h"

/* Said of a rank that a fence waits for in vain. */
#define DESERTED "ended while others wait for it"

TAILQ_HEAD(fences, fence);

/* Takes a FRAME_FENCE. If that was the last part, sends the whole to every node that gave one. */
void fence_enter(struct fences *fences, const struct step *step, struct link *links, uint32_t node,
	const struct frame *frame);
/* A rank that is gone while a fence waits for it, or -1. */
int64_t fence_deserter(const struct fences *fences, const struct step *step, const bool *gone);
void fences_free(struct fences *fences);

#endif
