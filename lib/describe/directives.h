/* Options as they were written, on a command line or at the top of a script. */
#ifndef CREEL_DESCRIBE_DIRECTIVES_H
#define CREEL_DESCRIBE_DIRECTIVES_H

#include "describe/description.h"

struct directive {
	const char *name;   /* without dashes */
	const char *value;  /* NULL if there is none */
	const char *origin; /* "job.sh:3: #PBS", or NULL on a command line */
};

/* Starts as { 0 }. Free item when done. */
struct directives {
	struct directive *item;
	size_t count;
};

/* One batch system's way to write options. */
struct syntax {
	const char *prefix;
	bool (*is_flag)(const char *name);
	bool indented; /* whether a directive may follow blanks */
	int (*apply)(struct description *job, const struct directives *list, struct error *e);
};

extern const struct syntax creel_syntax, pbs_syntax, slurm_syntax;

void directives_add(struct directives *list, const char *name, const char *value);
/* Adds those in the job's script that come before its first command. */
int directives_scan(struct directives *list, struct description *job, const char *file,
	const struct syntax *syntax, struct error *e);
/* Splits text as a shell would, but expands nothing. A comment ends it. */
int directive_words(struct words *words, struct pool *pool, const char *text, struct error *e);

/* For messages: "job.sh:3: #PBS -l", and then detail if that is not NULL. */
const char *directive_text(struct pool *pool, const struct directive *at, const char *detail);
/* Notes that creel cannot do what it asks. name is what a site would list to ignore it. */
void directive_unmet(
	struct description *job, const struct directive *at, const char *name, const char *why);

#endif
