/* A step on one of its nodes. Both run as the job's user, and block every signal. */
#ifndef CREEL_LAUNCH_HOST_H
#define CREEL_LAUNCH_HOST_H

#include "base/error.h"

/* Starts this node's ranks and serves them to their end. cpus is as in struct setup. */
int host_run(const char *token, const char *cpus, struct error *e);
/* Serves PMIx to the same ranks, until the link to host_run on standard input closes. */
int host_pmix(const char *token, struct error *e);

#endif
