/* A step is written once for all its nodes, and each proxy suits its copy to its own. */
#ifndef CREEL_LAUNCH_LOCALIZE_H
#define CREEL_LAUNCH_LOCALIZE_H

#include "launch/step.h"

/* Completes the ranks' environment. This node's job variables are in that of this process. */
int step_localize(struct step *step, struct error *e);

#endif
