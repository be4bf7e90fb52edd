/* What all the ranks of a step on one node start with. */
#ifndef CREEL_LAUNCH_SETUP_H
#define CREEL_LAUNCH_SETUP_H

#include "launch/step.h"

/* Where a rank finds its socket for PMI-1. */
enum { PMI_FD = 3 };

/* Its strings are in the step's pool. */
struct setup {
	const struct step *step;
	struct words environment;
	struct words cpus; /* "CORE=CPU,CPU" for each core of the job's that is real */
};

/* Suits the step to this node, whose job variables are in this process's environment. */
int setup_make(struct setup *setup, struct step *step, const char *cpus, struct error *e);

#endif
