/* creel-pmix. libpmix calls it on a thread of its own, and all work is done on the main one. */
#ifndef CREEL_LAUNCH_PMIX_HOST_H
#define CREEL_LAUNCH_PMIX_HOST_H

#include "base/error.h"

/* Serves the step's ranks on this node, until the link to their proxy closes. */
int serve_pmix(const char *token, struct error *e);

#endif
