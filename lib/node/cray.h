/* What a Cray's login node does besides: creel-alps(7). */
#ifndef CREEL_NODE_CRAY_H
#define CREEL_NODE_CRAY_H

#include "spool/spool.h"

/* The daemon's creel-alpsd. Starts as { 0 }. */
struct cray {
	pid_t agent;
	usec_t next_start;
};

/* Keeps it running, if the site and this host are set up for ALPS. Returns when to call again. */
usec_t cray_tend(struct cray *cray, const struct spool *spool, const char *node);
/* For the process that is to be the script: waits until its session has the run's nodes. */
int cray_enter(const struct conf *conf, uint64_t run, struct error *e);

#endif
