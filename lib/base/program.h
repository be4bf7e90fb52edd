/* Asking another program. */
#ifndef CREEL_BASE_PROGRAM_H
#define CREEL_BASE_PROGRAM_H

#include "base/file.h"

/*
 * Runs one of creel's programs in a directory, on an open input, and adds all that it prints
 * on either stream to said. dir and input may be -1. Returns its wait status, or -1.
 */
int program_ask(const char *name, int dir, int input, char *const environment[], struct buf *said,
	struct error *e);

#endif
