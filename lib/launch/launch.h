/* Running a command inside a job. Each call that does returns the step's status, or -1. */
#ifndef CREEL_LAUNCH_LAUNCH_H
#define CREEL_LAUNCH_LAUNCH_H

#include "describe/description.h"
#include "launch/console.h"
#include "launch/programs.h"
#include "launch/step.h"

struct launch {
	struct description *job; /* the options, of which a step heeds some */
	const char *nodes;       /* a host list, or NULL for all the job's */
	uint32_t flags;          /* of enum step_flag */
	struct programs programs;
	const char *keeper; /* as in struct step; NULL inside a job that was there already */
	struct console console;
};

/* Takes the job's arguments as what to run; none means the user's shell. Fails on wrong usage. */
int launch_prepare(struct launch *launch, bool literal, struct error *e);
/* The run of the job or task that was named or, for NULL, of the one that this process is in. */
int launch_find(const struct state *state, const char *id, uint64_t *run, struct error *e);

/* Lays the ranks out as the launch says, and runs them. */
int launch_step(struct spool *spool, uint64_t run, struct launch *launch, struct error *e);
/* Adds a picture of where they would go. */
int launch_preview(struct buf *out, const struct spool *spool, uint64_t run,
	const struct launch *launch, struct error *e);
/* Runs a command once for each name, on that node. */
int launch_on(struct spool *spool, uint64_t run, const struct words *nodes, struct words *command,
	uint32_t flags, struct console *console, struct error *e);

/* $SHELL, or else /bin/sh. */
const char *user_shell(void);

#endif
