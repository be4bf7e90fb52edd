/* What a job written for PBS or Slurm expects to find, and that is known only at its start. */
#ifndef CREEL_NODE_DIALECT_H
#define CREEL_NODE_DIALECT_H

#include "base/text.h"
#include "model/state.h"

/* How often the share's node stands in PBS_NODEFILE. */
uint32_t dialect_lines(const struct state *state, const struct job *job, const struct share *share);
/* Adds the text of PBS_NODEFILE. Returns false, adding nothing, if the job expects none. */
bool dialect_nodefile(struct buf *out, const struct state *state, const struct run *run);
/* Adds the text of PBS_GPUFILE, likewise. */
bool dialect_gpufile(struct buf *out, const struct state *state, const struct run *run);
/* PBS's cput: how much CPU time it may use on a node, or 0 for any. */
usec_t dialect_cpu_limit(const struct state *state, const struct job *job);
/*
 * Adds NAME=VALUE for each variable; none for a native job. They are defaults: one that the
 * body's environment has stays as it is there. The two files are the paths of those texts.
 */
void dialect_variables(struct words *variables, struct pool *pool, const struct state *state,
	const struct run *run, const char *nodefile, const char *gpufile);

#endif
