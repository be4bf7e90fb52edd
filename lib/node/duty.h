/* What a shepherd takes from the state before it lets go of it. */
#ifndef CREEL_NODE_DUTY_H
#define CREEL_NODE_DUTY_H

#include "node/host.h"
#include "node/logbook.h"
#include "spool/output.h"

struct duty {
	const struct conf *conf;
	const char *node;
	bool shared;   /* the job gets nothing of the daemon's */
	bool rebooted; /* the logbook is about processes of an earlier boot */

	/* The rest is zero if the run has no share here any more. */
	uint64_t run;
	bool wide, on_alps;
	struct output_name name;
	const char *body, *groups;
	struct words variables, defaults; /* the first override the job's own */
	usec_t warn_before;
	int warn_signal;
	struct pool pool;
};

/* share may be NULL. */
void duty_take(struct duty *duty, const struct host *host, const struct spool *spool,
	const struct logbook *book, const struct share *share);

#endif
