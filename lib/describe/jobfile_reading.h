/* What the readers of the three formats share. */
#ifndef CREEL_DESCRIBE_JOBFILE_READING_H
#define CREEL_DESCRIBE_JOBFILE_READING_H

#include "base/document.h"
#include "describe/description.h"

#define JOBFILE_DEPTH_MAX 64

/* Holds what no one option says, until the whole file is known. */
struct reading {
	struct description *job;
	struct pool *pool;
	const char *file;
	struct error *e;

	const char *executable, *script;
	bool look_here; /* for the executable, before searching PATH */
	struct words arguments;
	struct words limits; /* options of prlimit(1) */
	uint32_t total_cpus;
	bool full_hosts;      /* --per-machine is what each host gets, not just a bound */
	bool process_per_cpu; /* unless a number of processes is said */
	bool thread_per_cpu;
};

int yaml_job_read(struct reading *reading, const struct buf *text);
int jsdl_read(struct reading *reading, const struct buf *text);
int rsl_read(struct reading *reading, const struct buf *text);

/* In each of these, name is the file's own word for the thing, and says where it stands. */
int reading_set(
	struct reading *reading, const struct item *name, const char *option, const char *value);
/* Turns what went wrong into "file:line:column: name: what went wrong". */
int reading_blame(struct reading *reading, const struct item *name);
#define reading_error(reading, name, ...) \
	(error_write((reading)->e, "", __VA_ARGS__), reading_blame(reading, name), -1)
/* Notes something that creel cannot do, which will refuse the job. */
int reading_unmet(struct reading *reading, const struct item *name, const char *why);
/* A file of the job's, in which '%' means itself. */
int reading_path(
	struct reading *reading, const struct item *name, const char *option, const char *path);
/* resource is as prlimit(1) names it. */
int reading_limit(struct reading *reading, const struct item *name, const char *resource,
	const char *amount, int64_t unit);
int reading_hosts(struct reading *reading, const struct item *name, const struct words *hosts);
/* which is "system" or "architecture". Each is met only if this host meets it. */
int reading_platform(
	struct reading *reading, const struct item *name, const char *which, const char *wanted);
/* Whether two names differ only in letter case, '_' and '-'. */
bool names_alike(const char *a, const char *b);

#endif
