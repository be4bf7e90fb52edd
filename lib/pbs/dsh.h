/* pbsdsh: a task for each line of PBS_NODEFILE, or for some. */
#ifndef CREEL_PBS_DSH_H
#define CREEL_PBS_DSH_H

#include "launch/launch.h"

struct dsh {
	int64_t copies;   /* 0 for as many as there are lines */
	int64_t first;    /* the line to start at */
	const char *node; /* stands for all the lines, unless it is NULL */
	bool unique, serial, verbose;
	char **program;
};

/* As in PBS, a task's failure is reported, but is not this call's. */
int dsh_run(struct spool *spool, uint64_t run, const struct dsh *dsh, struct console *console,
	struct error *e);

#endif
