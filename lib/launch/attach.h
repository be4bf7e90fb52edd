/* A job for one step, with its submitter attached. The job's own command is a keeper. */
#ifndef CREEL_LAUNCH_ATTACH_H
#define CREEL_LAUNCH_ATTACH_H

#include "launch/launch.h"

/* Submits the job, waits for it to start, and runs the step. Returns its status, or -1. */
int attach_run(struct spool *spool, struct launch *launch, struct error *e);
/* The same for the user's login shell, on a terminal if standard input is one. */
int attach_shell(struct spool *spool, struct description *job, teller *tell, struct error *e);
/* Adds a description of the job that attach_run would submit. */
int attach_preview(
	struct buf *out, const struct state *state, struct launch *launch, struct error *e);

#endif
