/* Job files in YAML, JSDL or RSL, told apart by their content. See creel-jobfile(5). */
#ifndef CREEL_DESCRIBE_JOBFILE_H
#define CREEL_DESCRIBE_JOBFILE_H

#include "describe/phrase.h"

/* Sets options, and the command if the file has one. A path of "-" is standard input. */
int jobfile_read(struct description *job, const char *path, struct error *e);

/* The rest is for the readers of the three formats. */

#define JOBFILE_DEPTH_MAX 64

/* Holds what no one option says, until the whole file is known. */
struct jobfile {
	struct description *job;
	struct pool *pool;
	struct error *e;
	const char *name;
	const struct item *top;

	/* One of the first three, at most, says what to run. */
	const char *executable; /* looked for in the job's directory, and then in PATH */
	const char *script;
	struct words command;
	struct words arguments;
	struct words limits; /* options of prlimit(1) */
	struct words mail;
	uint32_t total_cpus;
	bool full_hosts;      /* --per-machine is what each host gets, not just a bound */
	bool process_per_cpu; /* unless a number of processes is said */
	bool thread_per_cpu;
};

int yaml_job_read(struct jobfile *file, const struct buf *text);
int jsdl_read(struct jobfile *file, const struct buf *text);
int rsl_read(struct jobfile *file, const struct buf *text);
/* Turns a total of CPUs and the like into options. */
int jobfile_settle_sizes(struct jobfile *file);

/*
 * XML is a map from each child's name, less its prefix, to another such map. A DOCTYPE is
 * refused, so there is no entity to fetch or expand.
 */
const struct item *xml_parse(
	struct pool *pool, const char *file, const struct buf *text, struct error *e);
/*
 * RSL, one "&" of "=" relations, is a map from each name to the list of its values.
 * Substitutions are made: variables has those that are predefined, as NAME=VALUE.
 */
const struct item *rsl_parse(struct pool *pool, const char *file, const struct buf *text,
	struct words variables, struct error *e);
/* Gives a list of two texts as NAME=VALUE, and anything else as NULL. */
const char *rsl_pair(struct pool *pool, const struct item *item);

/* The caller gives it its value. */
struct phrase jobfile_phrase(struct jobfile *file, struct entry entry);
/* Whether the list has the name, but for letter case, '_' and '-'. */
bool list_has_alike(const char *list, const char *name);
const struct meaning *meaning_alike(const struct meaning *table, const char *name);
bool jobfile_has_program(const struct jobfile *file);

translator as_executable, as_arguments, as_total_cpus, as_per_host, as_hosts;
/* A file of the job's, in which '%' means itself. */
translator as_path;
/* The meaning's option is a resource of prlimit(1). */
translator as_limit;
/* Each is met only if this host meets it. */
translator as_system, as_architecture;

#endif
