/*
 * One description of a job, whatever it was written in. Every source (the command line,
 * directives in a script, a job file) sets it through the options of creel-submit(1).
 */
#ifndef CREEL_DESCRIBE_DESCRIPTION_H
#define CREEL_DESCRIBE_DESCRIPTION_H

#include <getopt.h>

#include "model/request.h"
#include "spool/body.h"

#define DESCRIPTION_OPTIONS_MAX 64
/* What getopt_long returns for a job option with no letter: this, or more. */
#define DESCRIPTION_OPTION_FIRST 1024

/* The kind of mistake behind a refusal, for commands whose exit status must tell. */
enum fault {
	FAULT_OTHER,
	FAULT_VALUE,
	FAULT_RESOURCE,
	FAULT_QUEUE,
	FAULT_JOB,
	FAULT_FINISHED,
	FAULT_RUNNING,
	FAULT_FORBIDDEN
};

/* Something that creel cannot do. It refuses the job, unless the site says to ignore it. */
struct unmet {
	const char *name, *complaint;
};

/* Starts as { 0 }. An amount of 0 and a NULL string are "not said". */
struct description {
	struct spec spec;
	struct body body; /* environment holds only what options set, until submission */
	struct request request;

	/* What submission works into the request. */
	const char *select, *place;
	bool scatter; /* the chunks of select are whole nodes, as those of --nodes are */
	uint32_t nodes, cores, gpus;
	uint64_t mem, mem_per_core, total_mem;
	struct words resources; /* NAME=VALUE */

	const char *file;
	const char *directives; /* whose to read from a script, beside #CREEL; NULL for any */
	const char *pbs_prefix; /* in place of #PBS */
	bool each_line, wait, dry_run;
	bool qsub;       /* the directory, environment and file names default as in PBS */
	bool export_all; /* the job inherits the environment even so */
	bool export_none;

	const char *here;
	const char *ignored; /* the site's list of what to drop, once submit_heed has been called */
	struct unmet *unmet;
	size_t unmet_count;
	struct words warnings;
	enum fault fault;

	bool foreign;   /* options are being translated, so messages leave out their names */
	uint8_t source; /* how many sources have ended */
	uint8_t set_by[DESCRIPTION_OPTIONS_MAX]; /* for each option, its source from 1, or 0 */
	size_t settled_variables;                /* how many those sources set */
	struct pool pool;
};

/*
 * Sets an option by its name or letter. The value is as a user would type it, and is copied; for
 * a flag it is NULL, true or false. The last value counts, but --after, --env and --resource
 * add up. An option that an earlier source has set is left as it is.
 */
int description_set(struct description *job, const char *name, const char *value, struct error *e);
/* What has been set so far will win over all that follows. */
void description_next_source(struct description *job);
/* Which source set the option, counted from 1; 0 if none did. */
int description_given(const struct description *job, const char *name);
/* Whether an earlier source set it. */
bool description_settled(const struct description *job, const char *name);
/* Like description_set, with a formatted value. */
int description_setf(struct description *job, const char *name, struct error *e, const char *format,
	...) PRINTF_LIKE(4);
void description_unmet(struct description *job, const char *name, const char *complaint);
/* Whether there is such an option; and the nearest name to a mistyped one, or NULL. */
bool description_knows(const char *name);
const char *description_nearest(const char *name);
bool description_is_flag(const char *name);
/* The directory that it is submitted from, as the user's shell names it. NULL if it is gone. */
const char *description_here(struct description *job, struct error *e);
void description_free(struct description *job);

/* For getopt_long: the job options, then a command's own, which win where they clash. */
struct getopt_tables {
	const char *letters;
	const struct option *names;
};

struct getopt_tables description_getopt(
	struct pool *pool, const char *own_letters, const struct option *own);
/* Sets what getopt_long returned. Returns 1 if it was a job option, 0 if it was not. */
int description_take(struct description *job, int option, const char *value, struct error *e);
/* The name of the job option that getopt_long returned, or NULL. */
const char *description_option_name(int option);
/* Adds the options' lines of --help. */
void description_help(struct buf *out);

/* What to run: a command, or a script and the directives in it, or a command a line. */
void description_command(struct description *job, char *const *words, size_t count);
/* A path of NULL is standard input. A binary program is run where it lies. */
int description_script(struct description *job, const char *path, char *const *arguments,
	size_t count, struct error *e);
int description_script_text(
	struct description *job, const char *text, const char *file, struct error *e);
int description_lines(struct description *job, int fd, struct error *e);

#endif
