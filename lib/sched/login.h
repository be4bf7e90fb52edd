/* On a Cray, a job's script runs on a login node: the open one that runs the fewest. */
#ifndef CREEL_SCHED_LOGIN_H
#define CREEL_SCHED_LOGIN_H

#include "model/state.h"

struct logins {
	struct login {
		uint32_t node, scripts;
	} * open;
	size_t count;
	bool lacking; /* jobs need one, and none is open */
};

/* Finds the open ones, in the site's order. */
struct logins logins_survey(const struct state *state, usec_t now, struct pool *pool);
/* The shares for a start record: on a Cray, a login node's and then these. */
const char *login_prepend(
	struct logins *logins, const struct state *state, const char *shares, struct pool *pool);

#endif
