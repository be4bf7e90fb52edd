/* creel-run's side of a step. */
#ifndef CREEL_LAUNCH_CONDUCT_H
#define CREEL_LAUNCH_CONDUCT_H

#include "launch/console.h"
#include "launch/step.h"

/*
 * Starts the step and attends to it until its ranks are gone. Returns the status of the
 * first that failed, as a shell would give it; or -1 if it could not be started.
 */
int step_conduct(struct spool *spool, struct step *step, struct console *console, struct error *e);
/* Cancels a job that was made for one step. */
void abandon_job(struct spool *spool, uint32_t id, const char *reason, teller *tell);

#endif
