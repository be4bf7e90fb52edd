/* Running other programs. */
#ifndef CREEL_BASE_PROGRAM_H
#define CREEL_BASE_PROGRAM_H

#include "base/file.h"

/* The path of another of creel's programs: they are installed side by side. */
char *program_path(struct pool *pool, const char *name);
/*
 * Runs one of creel's programs in a directory, on an open input, and adds all that it prints
 * on either stream to said. dir and input may be -1. Returns its wait status, or -1.
 */
int program_ask(const char *name, int dir, int input, char *const environment[], struct buf *said,
	struct error *e);
/* Runs any program to its end. If it fails, what it printed is the message. */
int program_run(char *const command[], struct error *e);
/* For a child that is about to exec, which would inherit its parent's mask. */
void signals_unblock(void);

#endif
