/* "master : -n 3 worker", taken apart. */
#ifndef CREEL_LAUNCH_PROGRAMS_H
#define CREEL_LAUNCH_PROGRAMS_H

#include "base/text.h"

struct programs {
	struct words *commands;
	uint32_t *counts; /* 0 is "not said" */
	uint32_t count;
	uint32_t least; /* processes that give each command its share, if there are several */
};

/* Unless literal, splits at each ":". Counts in the words bear on *processes, which is -n. */
int programs_parse(struct programs *programs, struct pool *pool, const struct words *words,
	bool literal, uint32_t *processes, struct error *e);

#endif
