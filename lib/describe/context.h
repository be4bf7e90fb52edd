/* What a job takes over from the process that submits it. Private to this folder. */
#ifndef CREEL_DESCRIBE_CONTEXT_H
#define CREEL_DESCRIBE_CONTEXT_H

#include "describe/description.h"

/* Sets the directory, environment and umask of the body, as far as options have not. */
int context_capture(struct description *job, struct error *e);
/* A path from the directory of submission, which is ".". NULL if that is gone. */
const char *context_path(struct description *job, const char *path, struct error *e);

struct submitter {
	const char *name, *home, *shell;
};

/* As the environment or else the password file has it. */
struct submitter context_submitter(struct pool *pool);

#endif
