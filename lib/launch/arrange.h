/* Making a step out of this process's context, a layout and some commands. */
#ifndef CREEL_LAUNCH_ARRANGE_H
#define CREEL_LAUNCH_ARRANGE_H

#include "launch/layout.h"
#include "launch/programs.h"
#include "launch/step.h"

/* Starts a step with this process's environment, directory and umask, and no ranks. */
int step_begin(struct step *step, const struct state *state, uint64_t run, struct error *e);
/* Gives it its ranks, and an address if any is on another machine. */
int step_populate(struct step *step, const struct spool *spool, const struct layout *layout,
	const struct programs *programs, struct error *e);

#endif
