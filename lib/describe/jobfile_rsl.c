/* The attributes of GRAM's RSL, and the commonest of ARC's xRSL. */
#include <inttypes.h>

#include "base/units.h"
#include "describe/context.h"
#include "describe/jobfile_reading.h"
#include "describe/rsl.h"

/* Those from SEVERAL on take any number of values. */
enum way {
	WORD,
	PATH,
	MINUTES,
	CPU_MINUTES,
	MEGABYTES,
	JOB_TYPE,
	EXECUTABLE,
	JOIN,
	MAIL,
	SEVERAL,
	ARGUMENTS = SEVERAL,
	ENVIRONMENT,
	LIBRARIES,
	MOOT,
	UNMET
};

static const struct attribute {
	const char *name;
	enum way way;
	const char *option;    /* or the event to mail, or the reason */
	const char *yields_to; /* another attribute that, if given, says it better */
} attributes[] = {
	{ "executable", EXECUTABLE, NULL, NULL },
	{ "arguments", ARGUMENTS, NULL, NULL },
	{ "environment", ENVIRONMENT, NULL, NULL },
	{ "library_path", LIBRARIES, NULL, NULL },
	{ "directory", PATH, "chdir", NULL },
	{ "stdin", PATH, "input", NULL },
	{ "stdout", PATH, "output", NULL },
	{ "stderr", PATH, "error", NULL },
	{ "join", JOIN, NULL, NULL },
	{ "count", WORD, "processes", NULL },
	{ "hostCount", WORD, "nodes", NULL },
	{ "countPerNode", WORD, "per-machine", NULL },
	{ "jobType", JOB_TYPE, "spmd", NULL },
	{ "maxWallTime", MINUTES, "time", NULL },
	{ "wallTime", MINUTES, "time", NULL },
	{ "maxTime", MINUTES, "time", "maxWallTime" },
	{ "maxCpuTime", CPU_MINUTES, "cpu", NULL },
	{ "cpuTime", CPU_MINUTES, "cpu", NULL },
	{ "maxMemory", MEGABYTES, NULL, NULL },
	{ "memory", MEGABYTES, NULL, NULL },
	{ "minMemory", MEGABYTES, NULL, "maxMemory" },
	{ "queue", WORD, "queue", NULL },
	{ "project", WORD, "project", NULL },
	{ "name", WORD, "name", NULL },
	{ "jobName", WORD, "name", NULL },
	{ "dryRun", WORD, "dry-run", NULL },
	{ "email_address", WORD, "mail-to", NULL },
	{ "email_on_abort", MAIL, "abort", NULL },
	{ "email_on_execution", MAIL, "begin", NULL },
	{ "email_on_termination", MAIL, "end", NULL },
	{ "gmlog", MOOT, "creel-log shows what happened to a job", NULL },
	{ "two_phase", MOOT, "--key makes a submission safe to repeat", NULL },
	{ "save_state", MOOT, "a job's state is always saved", NULL },
	{ "proxy_timeout", MOOT, "there is no proxy", NULL },
	{ "file_stage_in", UNMET, "creel stages no files", NULL },
	{ "file_stage_in_shared", UNMET, "creel stages no files", NULL },
	{ "file_stage_out", UNMET, "creel stages no files", NULL },
	{ "inputFiles", UNMET, "creel stages no files", NULL },
	{ "outputFiles", UNMET, "creel stages no files", NULL },
	{ "file_clean_up", UNMET, "creel removes only a job's TMPDIR", NULL },
	{ "scratch_dir", UNMET, "a job's scratch directory is its TMPDIR", NULL },
};

struct rsl {
	struct reading *reading;
	const struct item *relations;
	struct words mail;
};

/* The first value of an attribute, or NULL. */
static const char *
rsl_find(const struct rsl *rsl, const char *name)
{
	for (size_t i = 0; name != NULL && i < rsl->relations->count; i++) {
		const struct entry *entry = &rsl->relations->entries[i];

		if (names_alike(entry->key->text, name) && entry->value->count > 0)
			return entry->value->entries->value->text;
	}
	return NULL;
}

static int
read_time(struct reading *reading, const struct attribute *attribute, const struct item *name,
	const char *text)
{
	usec_t span;

	if (text[strspn(text, "0123456789")] == '\0')
		text = pool_printf(reading->pool, "%sm", text);
	if (attribute->way == MINUTES)
		return reading_set(reading, name, attribute->option, text);
	if (duration_parse(text, &span, reading->e) == -1)
		return reading_blame(reading, name);
	return reading_limit(reading, name, attribute->option,
		pool_printf(reading->pool, "%" PRId64, howmany(span, SECOND)), 1);
}

/* Memory is for each process, and a single job has one however many CPUs it counts. */
static int
read_memory(const struct rsl *rsl, const struct item *name, const char *text)
{
	const char *type = rsl_find(rsl, "jobType");
	int64_t megabytes;

	if (number_parse(text, 0, INT32_MAX, &megabytes, rsl->reading->e) == -1)
		return reading_blame(rsl->reading, name);
	return reading_set(rsl->reading, name,
		type != NULL && names_alike(type, "single") ? "mem" : "mem-per-core",
		pool_printf(rsl->reading->pool, "%" PRId64 "mb", megabytes));
}

static int
read_switch(struct rsl *rsl, const struct attribute *attribute, const struct item *name,
	const char *text)
{
	const char *output = rsl_find(rsl, "stdout"), *error = rsl_find(rsl, "stderr");
	bool on;

	if (bool_parse(text, &on, rsl->reading->e) == -1)
		return reading_blame(rsl->reading, name);
	if (on && attribute->way == MAIL)
		words_add(&rsl->mail, rsl->reading->pool, attribute->option);
	else if (on && error != NULL && (output == NULL || !same(output, error)))
		return reading_error(rsl->reading, name, "it contradicts a stderr of its own");
	return 0;
}

static int
read_single(struct rsl *rsl, const struct attribute *attribute, const struct item *name,
	const char *text)
{
	static const char *const types[] = { "single", "multiple", "mpi" };
	struct reading *reading = rsl->reading;

	switch (attribute->way) {
	case PATH:
		return reading_path(reading, name, attribute->option, text);
	case MINUTES:
	case CPU_MINUTES:
		return read_time(reading, attribute, name, text);
	case MEGABYTES:
		return read_memory(rsl, name, text);
	case JOIN:
	case MAIL:
		return read_switch(rsl, attribute, name, text);
	case EXECUTABLE:
		if (reading->executable != NULL)
			return reading_error(reading, name, "the file has already named a program");
		if (strstr(text, "://") != NULL)
			return reading_error(
				reading, name, "it is a URL, and creel stages no files");
		reading->executable = text;
		return 0;
	case JOB_TYPE:
		if (choice_parse("type", text, types, COUNT(types), reading->e) == -1)
			return reading_blame(reading, name);
		break;
	default:
		reading->full_hosts |= same(attribute->option, "per-machine");
	}
	return reading_set(reading, name, attribute->option, text);
}

static int
read_environment(struct reading *reading, const struct item *name, const struct item *values)
{
	for (size_t i = 0; i < values->count; i++) {
		const struct item *pair = values->entries[i].value;

		if (!rsl_is_pair(pair))
			return reading_error(reading, name, "each entry is a pair: (NAME value)");
		if (reading_set(reading, name, "env",
			    pool_printf(reading->pool, "%s=%s", pair->entries[0].value->text,
				    pair->entries[1].value->text)) == -1)
			return -1;
	}
	return 0;
}

static int
read_several(struct reading *reading, const struct attribute *attribute, const struct item *name,
	const struct item *values)
{
	struct words paths = { 0 };

	switch (attribute->way) {
	case ARGUMENTS:
		return item_words(
			values, name->text, &reading->arguments, reading->pool, reading->e);
	case ENVIRONMENT:
		return read_environment(reading, name, values);
	case LIBRARIES:
		if (item_words(values, name->text, &paths, reading->pool, reading->e) == -1)
			return -1;
		return reading_set(reading, name, "env",
			pool_printf(reading->pool, "LD_LIBRARY_PATH=%s",
				words_join(reading->pool, &paths, ':')));
	case MOOT:
		words_add(&reading->job->warnings, reading->pool,
			pool_printf(reading->pool, "%s has no effect: %s", attribute->name,
				attribute->option));
		return 0;
	default:
		return reading_unmet(reading, name, attribute->option);
	}
}

static int
relation_read(struct rsl *rsl, const struct item *name, const struct item *values)
{
	const struct attribute *attribute = attributes, *end = attributes + COUNT(attributes);

	while (attribute < end && !names_alike(name->text, attribute->name))
		attribute++;
	if (attribute == end)
		return reading_unmet(rsl->reading, name, "creel does not know this attribute");
	if (attribute->way >= SEVERAL)
		return read_several(rsl->reading, attribute, name, values);
	if (values->count != 1 || values->entries->value->kind != ITEM_TEXT)
		return reading_error(
			rsl->reading, name, "it takes one value: quote one with blanks");
	if (rsl_find(rsl, attribute->yields_to) != NULL)
		return 0;
	return read_single(rsl, attribute, name, values->entries->value->text);
}

int
rsl_read(struct reading *reading, const struct buf *text)
{
	struct person_details person = context_person(reading->pool);
	const char *const predefined[] = { "HOME", person.home, "LOGNAME", person.name };
	struct description *job = reading->job;
	struct rsl rsl = { .reading = reading };
	struct words variables = { 0 };

	for (size_t i = 0; i < COUNT(predefined); i++)
		words_add(&variables, reading->pool, predefined[i]);
	rsl.relations = rsl_parse(reading->pool, reading->file, text, variables, reading->e);
	if (rsl.relations == NULL)
		return -1;
	for (size_t i = 0; i < rsl.relations->count; i++)
		if (relation_read(&rsl, rsl.relations->entries[i].key,
			    rsl.relations->entries[i].value) == -1)
			return -1;
	if (empty(reading->executable))
		return error_set(reading->e, "%s has no executable", reading->file);
	if (rsl.mail.count > 0 &&
		description_set(
			job, "mail", words_join(reading->pool, &rsl.mail, ','), reading->e) == -1)
		return -1;
	/* GRAM deals processes out to hosts in turn, and starts every one unless told otherwise. */
	if (rsl_find(&rsl, "hostCount") != NULL &&
		description_set(job, "order", "cyclic", reading->e) == -1)
		return -1;
	if (description_given(job, "spmd") || !description_given(job, "processes"))
		return 0;
	return description_set(job, "spmd", "multi", reading->e);
}
