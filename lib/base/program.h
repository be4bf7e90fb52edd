/* Running other programs. */
#ifndef CREEL_BASE_PROGRAM_H
#define CREEL_BASE_PROGRAM_H

#include "base/file.h"

/* The path of another of creel's programs: they are installed side by side. */
char *program_path(struct pool *pool, const char *name);

/*
 * Starts any program in a directory, with files[N] as its descriptor N; -1 leaves one as it is.
 * Returns its pid, or 0 and sets errno alone.
 */
pid_t program_spawn(char *const command[], char *const environment[], int dir, const int files[4]);

struct child {
	pid_t pid; /* 0 for none */
	int output;
};

/* Starts one of creel's programs in a directory, on an open input. Either may be -1. */
int program_start(struct child *child, const char *name, int dir, int input,
	char *const environment[], struct error *e);
/* Adds all that it prints on either stream to said, and returns its wait status. */
int program_hear(struct child *child, struct buf *said);
/* Runs any program to its end, and hears it. */
int program_ask(char *const command[], struct buf *said, struct error *e);
/* The same, but if it fails, what it printed is the message. */
int program_run(char *const command[], struct error *e);
/*
 * Starts any program in a session of its own, in /, with no input, no signal blocked, and no
 * file open but this output. Sets errno alone.
 */
pid_t program_detach(char *const command[], char *const environment[], int output);
/* For a child that is about to exec, which would inherit its parent's mask. */
void signals_unblock(void);

#endif
