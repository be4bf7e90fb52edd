/*
 * An old job's few pages of the snapshot are seldom in memory. Left to faults, they would be read
 * one after another, each with all that lies around it.
 */
#ifndef CREEL_CLIENT_PREFETCH_H
#define CREEL_CLIENT_PREFETCH_H

#include "model/job.h"

/* Asks the kernel for just those that a listing will read. */
void job_prefetch(const struct state *state, uint32_t id);

#endif
