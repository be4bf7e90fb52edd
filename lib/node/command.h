/* Turns a shepherd's child into the job's command, or into one of its steps. */
#ifndef CREEL_NODE_COMMAND_H
#define CREEL_NODE_COMMAND_H

#include "node/host.h"
#include "node/logbook.h"

/*
 * fd is the logbook. step is a token, or NULL for the command. It becomes the job's owner before it
 * opens anything of the job's, and returns only if it fails.
 */
void command_exec(const struct host *host, const struct logbook *book, int fd, const char *step,
	struct error *e);

#endif
