/*
 * A step: some ranks, started together inside a job. creel-run writes it to a private
 * file and appends a record that names the file. On each of its nodes a proxy reads
 * that, connects back, proves the secret and starts the node's ranks.
 */
#ifndef CREEL_LAUNCH_STEP_H
#define CREEL_LAUNCH_STEP_H

#include <sys/resource.h>

#include "spool/spool.h"

#define STEP_RANKS_MAX 1000000

/* The soft limits that go along, since scripts say "ulimit -s unlimited" before a launch. */
static const int step_limits[] = { RLIMIT_STACK, RLIMIT_CORE, RLIMIT_NOFILE };

enum step_flag {
	STEP_WIRED = 1,       /* for MPI, with PMI-1 and PMIx */
	STEP_PTY = 2,         /* rank 0 gets a terminal */
	STEP_LABEL = 4,       /* each line starts with its rank */
	STEP_KEEP_GOING = 8,  /* a failure ends no other rank */
	STEP_OFFERS = 16,     /* the job gets offers */
	STEP_TWINS = 32,      /* some of the job's nodes are the same machine... */
	STEP_ONE_MACHINE = 64 /* ...or all of them are */
};

struct step_rank {
	uint32_t node;     /* an index into nodes */
	uint32_t command;  /* an index into commands */
	uint32_t threads;  /* 0 if it was not said */
	const char *cores; /* as ranges; empty for all that the job has there */
};

struct step {
	struct token token;
	uint64_t run;
	const char *address, *port;  /* where creel-run listens */
	const char *secret, *answer; /* a proxy says the one, and must hear the other */
	const char *keeper;          /* the tag of the job's keeper (see keeper.h), or empty */
	uint32_t flags;
	uint32_t window; /* as in FRAME_WINDOW */
	usec_t grace;    /* from TERM to KILL */

	struct words nodes;
	struct step_rank *ranks;
	struct words *commands;
	uint32_t size, command_count;
	struct words slots; /* for a site's launcher: a node for each process that it is to start */

	struct words environment;
	const char *directory;
	mode_t umask;
	uint64_t limits[COUNT(step_limits)]; /* INT64_MAX for none */
	struct pool pool;
};

/* Writes the file, sets the token and appends the record. */
int step_publish(struct spool *spool, struct step *step, struct error *e);
int step_read(int spool_dir, const char *token, struct step *step, struct error *e);
/* For a process that the shepherd started: reads the step, and finds this node in it. */
int step_load(const char *token, struct step *step, uint32_t *node, struct error *e);
void step_free(struct step *step);

/* The job's own, on this node. */
static inline const char *
scratch_directory(void)
{
	return getenv("TMPDIR") ?: "/tmp";
}

#endif
