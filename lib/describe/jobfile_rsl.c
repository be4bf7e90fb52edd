/* The attributes of GRAM's RSL, and the commonest of ARC's xRSL. */
#include "base/env.h"
#include "base/units.h"
#include "describe/context.h"
#include "describe/jobfile.h"

/* The first value of an attribute, or NULL. */
static const char *
value_of(const struct jobfile *file, const char *name)
{
	for (size_t i = 0; i < file->top->count; i++) {
		const struct entry *entry = &file->top->entries[i];

		if (list_has_alike(name, entry->key->text) && entry->value->count > 0)
			return entry->value->entries->value->text;
	}
	return NULL;
}

static int
as_environment(struct phrase *p)
{
	for (size_t i = 0; i < p->item->count; i++) {
		const char *pair = rsl_pair(p->pool, p->item->entries[i].value);

		if (pair == NULL)
			return error_set(p->e, "each entry is a pair: (NAME value)");
		words_add(&p->words, p->pool, pair);
	}
	return as_each(p);
}

static int
as_library_path(struct phrase *p)
{
	return phrase_setf(p, "env", "LD_LIBRARY_PATH=%s", words_join(p->pool, &p->words, ':'));
}

static int
as_job_type(struct phrase *p)
{
	static const char *const types[] = { "single", "multiple", "mpi" };

	return choice_parse("type", p->value, types, COUNT(types), p->e) == -1 ? -1 : as_option(p);
}

static int
as_max_time(struct phrase *p)
{
	return value_of(p->file, "maxWallTime") != NULL ? 0 : as_minutes(p);
}

static int
as_cpu_minutes(struct phrase *p)
{
	const char *unit = made_of(p->value, DIGITS ".") ? "m" : "";
	usec_t span;

	if (duration_parse(pool_printf(p->pool, "%s%s", p->value, unit), &span, p->e) == -1)
		return -1;
	p->value = pool_printf(p->pool, "%jd", (intmax_t)howmany(span, SECOND));
	return as_limit(p);
}

/* Memory is for each process, and a single job has one however many CPUs it counts. */
static int
as_memory(struct phrase *p)
{
	bool single = list_has_alike("single", value_of(p->file, "jobType") ?: "");

	p->option = single ? "mem" : "mem-per-core";
	return as_megabytes(p);
}

static int
as_min_memory(struct phrase *p)
{
	return value_of(p->file, "maxMemory") != NULL ? 0 : as_memory(p);
}

/* Without a stderr, creel joins the streams anyway. */
static int
as_join(struct phrase *p)
{
	const char *output = value_of(p->file, "stdout"), *error = value_of(p->file, "stderr");
	bool joined;

	if (bool_parse(p->value, &joined, p->e) == -1)
		return -1;
	if (joined && error != NULL && (output == NULL || !same(output, error)))
		return error_set(p->e, "it contradicts a stderr of its own");
	return 0;
}

static int
as_mail_event(struct phrase *p)
{
	bool wanted;

	if (bool_parse(p->value, &wanted, p->e) == -1)
		return -1;
	if (wanted)
		words_add(&p->file->mail, p->pool, p->option);
	return 0;
}

static int
as_moot(struct phrase *p)
{
	description_warn(p->job, "%s has no effect: %s", p->name, p->option);
	return 0;
}

static const struct meaning attributes[] = {
	{ "executable", as_executable, NULL },
	{ "arguments", as_arguments, NULL },
	{ "environment", as_environment, "env" },
	{ "library_path", as_library_path, NULL },
	{ "directory", as_path, "chdir" },
	{ "stdin", as_path, "input" },
	{ "stdout", as_path, "output" },
	{ "stderr", as_path, "error" },
	{ "join", as_join, NULL },
	{ "count", as_option, "processes" },
	{ "hostCount", as_option, "nodes" },
	{ "countPerNode", as_per_host, NULL },
	{ "jobType", as_job_type, "spmd" },
	{ "maxWallTime,wallTime", as_minutes, "time" },
	{ "maxTime", as_max_time, "time" },
	{ "maxCpuTime,cpuTime", as_cpu_minutes, "cpu" },
	{ "maxMemory,memory", as_memory, NULL },
	{ "minMemory", as_min_memory, NULL },
	{ "queue", as_option, "queue" },
	{ "project", as_option, "project" },
	{ "name,jobName", as_option, "name" },
	{ "dryRun", as_option, "dry-run" },
	{ "email_address", as_option, "mail-to" },
	{ "email_on_abort", as_mail_event, "abort" },
	{ "email_on_execution", as_mail_event, "begin" },
	{ "email_on_termination", as_mail_event, "end" },
	{ "gmlog", as_moot, "creel-log shows what happened to a job" },
	{ "two_phase", as_moot, "--key makes a submission safe to repeat" },
	{ "save_state", as_moot, "a job's state is always saved" },
	{ "proxy_timeout", as_moot, "there is no proxy" },
	{ "file_stage_in,file_stage_in_shared,file_stage_out", as_unmet, "creel stages no files" },
	{ "inputFiles,outputFiles", as_unmet, "creel stages no files" },
	{ "file_clean_up", as_unmet, "creel removes only a job's TMPDIR" },
	{ "scratch_dir", as_unmet, "a job's scratch directory is its TMPDIR" },
	{ NULL, as_unmet, "creel does not know this attribute" },
};

static int
read_relation(struct jobfile *file, struct entry entry)
{
	struct phrase p = jobfile_phrase(file, entry);
	const struct meaning *meaning = meaning_alike(attributes, p.name);
	translator *way = meaning->translate;

	if (way == as_arguments || way == as_library_path) {
		if (item_words(p.item, p.name, &p.words, p.pool, p.e) == -1)
			return -1;
	} else if (way != as_environment && way != as_moot && way != as_unmet) {
		if (p.item->count != 1 || p.item->entries->value->kind != ITEM_TEXT)
			return error_set(
				p.e, "%s: it takes one value: quote one with blanks", p.origin);
		p.value = p.item->entries->value->text;
	}
	return phrase_translate(p, meaning);
}

int
rsl_read(struct jobfile *file, const struct buf *text)
{
	struct submitter submitter = context_submitter(file->pool);
	struct description *job = file->job;
	struct words variables = { 0 };

	env_default(&variables, file->pool, "HOME", submitter.home);
	env_default(&variables, file->pool, "LOGNAME", submitter.name);
	if ((file->top = rsl_parse(file->pool, file->name, text, variables, file->e)) == NULL)
		return -1;
	for (size_t i = 0; i < file->top->count; i++)
		if (read_relation(file, file->top->entries[i]) == -1)
			return -1;
	if (file->executable == NULL)
		return error_set(file->e, "%s has no executable", file->name);
	if (file->mail.count > 0)
		description_set(job, "mail", words_join(file->pool, &file->mail, ','), file->e);
	/* GRAM deals processes out to hosts in turn, and starts every one unless told otherwise. */
	if (value_of(file, "hostCount") != NULL)
		description_set(job, "order", "cyclic", file->e);
	if (description_given(job, "processes") && !description_given(job, "spmd"))
		description_set(job, "spmd", "multi", file->e);
	return 0;
}
