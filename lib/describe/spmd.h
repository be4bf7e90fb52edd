/* What --spmd names: one of creel's ways to start a command, or one of the site's. */
#ifndef CREEL_DESCRIBE_SPMD_H
#define CREEL_DESCRIBE_SPMD_H

#include "model/state.h"

enum spmd_kind { SPMD_SINGLE, SPMD_MULTI, SPMD_MPI, SPMD_LAUNCHER };

struct spmd {
	enum spmd_kind kind;
	const char *launcher; /* a shell command; it points into the state */
};

/* Takes a name in any case, or a JSDL or SAGA variation, bare or as a URI. */
int spmd_resolve(const struct state *state, const char *name, struct spmd *spmd, struct error *e);

#endif
