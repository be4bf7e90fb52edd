/*
 * A keeper is the command of a job that exists for one step. It joins that step, and ends with
 * its status, or as soon as the submitter is gone.
 */
#ifndef CREEL_LAUNCH_KEEPER_H
#define CREEL_LAUNCH_KEEPER_H

#include "base/error.h"

/* Returns the status to exit with, or -1. */
int keeper_run(const char *tag, teller *tell, struct error *e);

#endif
