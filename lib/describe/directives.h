/* Options as they were written, on a command line or at the top of a script. */
#ifndef CREEL_DESCRIBE_DIRECTIVES_H
#define CREEL_DESCRIBE_DIRECTIVES_H

#include "describe/phrase.h"

/* Starts as { 0 }, and lives in a pool. */
struct directives {
	struct directive {
		const char *name;  /* without dashes */
		const char *value; /* NULL if there is none */
		const char *line;  /* "job.sh:3: #PBS", or NULL on a command line */
	} * item;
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

void directives_add(
	struct directives *list, struct pool *pool, const char *name, const char *value);
/* Applies those of the job's script, each system's as a source of its own. */
int directives_obey(struct description *job, const char *file, struct error *e);
struct phrase directive_phrase(
	struct description *job, const struct directive *at, void *context, struct error *e);
/* Splits text as a shell would, but expands nothing. If commented, # or // ends it. */
int words_unquote(
	struct words *words, struct pool *pool, const char *text, bool commented, struct error *e);

#endif
