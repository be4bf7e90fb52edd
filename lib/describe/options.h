/* The options of creel-submit(1): their names, their help, and how each one's text is read. */
#ifndef CREEL_DESCRIBE_OPTIONS_H
#define CREEL_DESCRIBE_OPTIONS_H

#include <getopt.h>

#include "describe/description.h"

/* One option's text, on its way into a field of the description. */
struct value {
	struct description *job;
	const char *name;
	const char *text; /* in the job's pool */
	void *field;
	struct error *e;
};

struct job_option {
	const char *name;
	char letter;
	const char *operand; /* what --help calls its value; NULL for a flag */
	int (*read)(const struct value *value);
	size_t field;
	const char *help;
};

/* It ends with a NULL name. */
extern const struct job_option job_options[];

/* By its name or letter. NULL if there is none. */
const struct job_option *option_find(const char *name);
/* For an unknown name: the option that was mistyped, or that another system calls so; or NULL. */
const char *option_meant(const char *name);

/* For getopt_long: a command's own options, which win where they clash, and then the job's. */
struct getopt_tables {
	const char *letters;
	const struct option *names;
};

struct getopt_tables options_getopt(
	struct pool *pool, const char *own_letters, const struct option *own);
/* The name of the job option that getopt_long returned, or NULL. */
const char *option_returned(int code);
/* Adds their lines of --help, but for those in the list. */
void options_help(struct buf *out, const char *omitted);

#endif
