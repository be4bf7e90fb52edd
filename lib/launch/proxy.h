/* A proxy is the step's own process on one of its nodes. It runs as the job's user. */
#ifndef CREEL_LAUNCH_PROXY_H
#define CREEL_LAUNCH_PROXY_H

#include "base/error.h"

/* Starts this node's ranks and serves them to their end. cpus is as for rank_start. */
int proxy_run(const char *token, const char *cpus, struct error *e);

#endif
