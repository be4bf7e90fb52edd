/*
 * A job for one step, with its submitter attached. The job's own command is a keeper, which
 * joins the step and ends with its status, or as soon as the submitter is gone.
 */
#ifndef CREEL_LAUNCH_ATTACH_H
#define CREEL_LAUNCH_ATTACH_H

#include "launch/launch.h"

/* Submits the job, waits for it to start, and runs the step. Returns its status, or -1. */
int launch_attached(struct spool *spool, struct launch *launch, struct error *e);
/* The same for the user's login shell, on a terminal if standard input is one. */
int launch_shell(struct spool *spool, struct description *job, teller *tell, struct error *e);
/* Adds the command for an interactive shell. */
void shell_command(struct words *command, struct pool *pool);

/* The keeper: returns the status to exit with, or -1. */
int keeper_run(const char *tag, struct error *e);

#endif
