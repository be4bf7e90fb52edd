/*
 * A run's directory on a node. It belongs to the job's owner, and holds the lists of the
 * run's nodes, the copy of its script, and its TMPDIR.
 */
#ifndef CREEL_NODE_SCRATCH_H
#define CREEL_NODE_SCRATCH_H

#include "model/state.h"

#define SCRATCH_NODES "nodes" /* one node a line */
#define SCRATCH_RANKS "ranks" /* a node for each process */
#define SCRATCH_GPUS "gpus"   /* for PBS: a line for each */
#define SCRATCH_SCRIPT "script"
#define SCRATCH_TMP "tmp"

/*
 * spare, if not NULL, is a directory that the same user's last run may have left.
 * Fails with EEXIST if a user is in the way, which is no fault of the node's.
 */
int scratch_create(const char *path, const char *spare, const struct state *state,
	const struct run *run, struct error *e);
/* After a resize. */
int scratch_update(
	const char *path, const struct state *state, const struct run *run, struct error *e);
/* Removes all that the job left in it, and renames it to its spare name or removes it too. */
int scratch_retire(const char *path, struct error *e);
/* That name, to be freed. */
char *scratch_spare(const char *path);
/* Removes one that no job is using. It walks no tree, so no user can make the daemon wait. */
void scratch_discard(const char *path);

#endif
