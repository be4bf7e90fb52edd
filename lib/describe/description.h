/*
 * One description of a job, whatever it was written in. Every source sets it through the options
 * of creel-submit(1), the strongest first: the command line, a job file, a script's #CREEL lines,
 * and then its #PBS or #SBATCH lines. submit.h takes it from there.
 */
#ifndef CREEL_DESCRIBE_DESCRIPTION_H
#define CREEL_DESCRIBE_DESCRIPTION_H

#include "model/request.h"
#include "spool/body.h"

#define DESCRIPTION_OPTIONS_MAX 64
#define IGNORE_SETTING "submit.ignore_resources"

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

	const char *here;      /* the directory of submission, once context.h has been asked */
	const char *ignored;   /* the site's list of what to drop rather than refuse */
	struct words unmet;    /* the names of what creel cannot do, which will refuse the job */
	const char *complaint; /* about the first of those */
	struct words warnings;
	enum fault fault;

	uint8_t source;                          /* how many sources have ended */
	uint8_t set_by[DESCRIPTION_OPTIONS_MAX]; /* for each option, its source from 1, or 0 */
	size_t settled_variables;                /* how many those sources set */
	const char *settled_notes;
	struct pool pool;
};

/*
 * Sets an option, which must exist. The text is as a user would type it, and is copied; for a flag
 * it is NULL, true or false. An option that an earlier source has set is left as it is.
 */
int description_set(struct description *job, const char *name, const char *text, struct error *e);
#define description_setf(job, name, e, ...) \
	description_set(job, name, pool_printf(&(job)->pool, __VA_ARGS__), e)
/* The same for a name or letter that a user typed, which any message then names. */
int description_take(struct description *job, const char *name, const char *text, struct error *e);
/* Whether every value of the option counts, and not just the last. */
bool description_adds_up(const char *name);
/* Sets one of the notes of notes.h, unless an earlier source has; and gives one, or "". */
void description_note(struct description *job, const char *name, const char *value);
const char *description_noted(struct description *job, const char *name);
#define description_warn(job, ...) words_printf(&(job)->warnings, &(job)->pool, __VA_ARGS__)

/* What has been set so far will win over all that follows. */
void description_next_source(struct description *job);
/* Which source set the option, counted from 1; 0 if none did. */
int description_given(const struct description *job, const char *name);
/* Whether an earlier source set it. */
bool description_settled(const struct description *job, const char *name);
void description_free(struct description *job);

/* A number of nodes, cores or the like. */
int count_parse(const char *text, uint32_t least, uint32_t *count, struct error *e);

/* What to run, in script.c. A command is run as it is. */
void description_command(struct description *job, struct words command);
/* Whether the file is a compiled program. */
bool is_program(const char *path);
/* Reads a script and its directives. "-" is standard input. A program is run where it lies. */
int description_script(
	struct description *job, const char *path, struct words arguments, struct error *e);
int description_script_text(
	struct description *job, const char *text, const char *file, struct error *e);
/* Reads what creel-submit was given: its --file, and a command, a script or --each-line. */
int description_work(struct description *job, struct words operands, bool command, struct error *e);
/* Names the job after this file, unless it has a name. */
void description_name(struct description *job, const char *path);

#endif
