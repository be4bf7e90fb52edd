/* Running a command inside a job. Each call returns the step's status, or -1. */
#ifndef CREEL_LAUNCH_LAUNCH_H
#define CREEL_LAUNCH_LAUNCH_H

#include "describe/description.h"
#include "launch/arrange.h"
#include "launch/console.h"

struct launch {
	struct description *job; /* the options, of which a step heeds some */
	struct programs programs;
	struct wish wish;
	const char *spmd;
	uint32_t flags;     /* of enum step_flag */
	const char *keeper; /* as in struct step; NULL inside a job that was there already */
	struct console console;
};

/* Lays the ranks out as the launch says, and runs them. */
int launch_step(struct spool *spool, uint64_t run, struct launch *launch, struct error *e);
/* Adds a picture of where they would go. */
int launch_preview(struct buf *out, const struct spool *spool, uint64_t run,
	const struct launch *launch, struct error *e);
/* Runs a command once for each name, on that node, with the standard streams of this process. */
int launch_on(struct spool *spool, uint64_t run, const struct words *nodes, struct words *command,
	uint32_t flags, struct console *console, struct error *e);
/* The run of the job or task that was named or, for NULL, of the one that this process is in. */
int launch_find(const struct state *state, const char *id, uint64_t *run, struct error *e);

#endif
