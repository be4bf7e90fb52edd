/* #SBATCH lines, as Slurm means them. */
#include <ctype.h>

#include "base/units.h"
#include "describe/context.h"
#include "describe/directives.h"
#include "describe/notes.h"

/* Counts that only mean something together. 0 is "not said". */
struct counts {
	int64_t tasks, tasks_per_node, cpus_per_task, gpus, gpus_per_task;
};

struct reading {
	struct description *job;
	const struct directive *at;
	const char *option; /* creel's, from the table */
	struct counts counts;
	struct error *e;
};

typedef int slurm_reader(struct reading *r, const char *value);

static int
read_same(struct reading *r, const char *value)
{
	return description_set(r->job, r->option, value, r->e);
}

static int
read_opposite(struct reading *r, const char *value)
{
	(void)value;
	return read_same(r, "false");
}

static int
read_nothing(struct reading *r, const char *value)
{
	(void)r, (void)value;
	return 0;
}

static int
count_parse(struct reading *r, const char *value, int64_t *count)
{
	return number_parse(value, 1, AMOUNT_MAX, count, r->e);
}

static int
read_tasks(struct reading *r, const char *value)
{
	return count_parse(r, value, &r->counts.tasks);
}

static int
read_tasks_per_node(struct reading *r, const char *value)
{
	return count_parse(r, value, &r->counts.tasks_per_node);
}

static int
read_cpus_per_task(struct reading *r, const char *value)
{
	return count_parse(r, value, &r->counts.cpus_per_task);
}

/* [TYPE:]COUNT, or a type alone. */
static int
gpus_parse(struct reading *r, const char *value, int64_t *count)
{
	size_t length = strcspn(value, ":");

	if (value[strspn(value, "0123456789")] != '\0') {
		if (description_setf(
			    r->job, "resource", r->e, "gpu_type=%.*s", (int)length, value) == -1)
			return -1;
		value = value[length] == ':' ? value + length + 1 : "1";
	}
	return number_parse(value, 0, AMOUNT_MAX, count, r->e);
}

static int
read_gpus(struct reading *r, const char *value)
{
	return gpus_parse(r, value, &r->counts.gpus);
}

static int
read_gpus_per_task(struct reading *r, const char *value)
{
	return gpus_parse(r, value, &r->counts.gpus_per_task);
}

static int
read_gpus_per_node(struct reading *r, const char *value)
{
	int64_t count;

	if (gpus_parse(r, value, &count) == -1)
		return -1;
	return description_setf(r->job, "gpus", r->e, "%d", (int)count);
}

static int
read_gres(struct reading *r, const char *value)
{
	struct words items = words_split(&r->job->pool, value, ",");

	for (size_t i = 0; i < items.count; i++) {
		char *amount = items.word[i], *name = strsep(&amount, ":");

		if (!same(name, "gpu"))
			directive_unmet(
				r->job, r->at, name, "gpu is the only kind that creel reads");
		else if (read_gpus_per_node(r, amount != NULL ? amount : "1") == -1)
			return -1;
	}
	return 0;
}

/* Megabytes unless it says. --mem=0 is all of a node's, which leaves none for others. */
static int
read_memory(struct reading *r, const char *value)
{
	bool bare = value[strspn(value, "0123456789")] == '\0';

	if (same(value, "0") && same(r->option, "mem") &&
		description_set(r->job, "exclusive", NULL, r->e) == -1)
		return -1;
	return description_setf(r->job, r->option, r->e, "%s%s", value, bare ? "mb" : "");
}

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. */
static int
read_time(struct reading *r, const char *value)
{
	const char *colon = strchr(value, ':'), *rest = colon != NULL ? "" : "m";
	usec_t span;

	if (strcasecmp(value, "unlimited") == 0 || strcasecmp(value, "infinite") == 0 ||
		same(value, "-1"))
		return read_same(r, "none");
	if (strchr(value, '-') != NULL)
		rest = colon == NULL ? ":0:0" : colon == strrchr(value, ':') ? ":0" : "";
	if (value[strspn(value, "0123456789:-")] != '\0' ||
		duration_parse(pool_printf(&r->job->pool, "%s%s", value, rest), &span, r->e) == -1)
		return error_set(r->e, "'%s' is not minutes, M:S, H:M:S or D-H[:M[:S]]", value);
	return read_same(r, span > 0 ? duration_text(span).text : "none");
}

static int
read_begin(struct reading *r, const char *value)
{
	if (same(value, "midnight") || same(value, "noon"))
		return read_same(r, *value == 'm' ? "00:00" : "12:00");
	return read_same(r, text_after(value, "now+") != NULL ? value + strlen("now") : value);
}

/* Slurm gives each task of an array an id of its own, so there %j must tell them apart. */
static const char *
file_pattern(struct pool *pool, const char *at, bool array, struct error *e)
{
	struct buf out = { 0 };

	for (; *at != '\0'; at++) {
		int width = *at == '%' ? strspn(at + 1, "0123456789") : 0;
		const char *start = at;

		if (*at != '%') {
			buf_putc(&out, *at);
			continue;
		}
		at += 1 + width;
		if (*at == '\0' || strchr("%aAjJNntux", *at) == NULL) {
			error_write(e, "", "creel cannot fill in %.*s", width + 2, start);
			buf_free(&out);
			return NULL;
		}
		if (*at == 'u')
			buf_puts(&out, context_person(pool).name);
		else if (*at == 'n' || *at == 't')
			buf_printf(&out, "%0*d", (int)MIN(strtol(start + 1, NULL, 10), 10), 0);
		else
			buf_printf(&out, "%.*s%c", width + 1, start, strchr("AJ", *at) ? 'j' : *at);
		if (array && (*at == 'j' || *at == 'J'))
			buf_puts(&out, "_%a");
	}
	return buf_keep(&out, pool);
}

static int
read_file_name(struct reading *r, const char *value)
{
	const char *pattern = file_pattern(&r->job->pool, value, r->job->spec.array != NULL, r->e);

	return pattern != NULL ? read_same(r, pattern) : -1;
}

static int
read_dependencies(struct reading *r, const char *value)
{
	static const char *const types[] = { "after", "afterany", "afterok", "afternotok" };
	static const char *const options[] = { "after-start", "after", "after-ok", "after-fail" };
	struct words items = words_split(&r->job->pool, value, ",");

	if (strpbrk(value, "?+") != NULL)
		return error_set(r->e, "creel has neither ? for alternatives nor + for a delay");
	for (size_t i = 0; i < items.count; i++) {
		char *ids = items.word[i];
		const char *type = isdigit((unsigned char)*ids) ? "afterany" : strsep(&ids, ":");
		size_t kind = 0;

		while (kind < COUNT(types) && !same(types[kind], type))
			kind++;
		if (kind == COUNT(types))
			return error_set(
				r->e, "'%s' is not after, afterany, afterok or afternotok", type);
		for (char *at = ids; at != NULL && *at != '\0'; at++)
			*at = *at == ':' ? ',' : *at == '_' ? '.' : *at;
		if (description_set(r->job, options[kind], ids != NULL ? ids : "", r->e) == -1)
			return -1;
	}
	return 0;
}

static int
read_mail_type(struct reading *r, const char *value)
{
	static const char *const types[][2] = { { "NONE", "none" }, { "BEGIN", "begin" },
		{ "END", "end" }, { "FAIL", "fail" }, { "TIME_LIMIT", "abort" },
		{ "ARRAY_TASKS", "tasks" }, { "ALL", "begin,end" } };
	struct words items = words_split(&r->job->pool, value, ",");
	struct buf events = { 0 };

	for (size_t i = 0; i < items.count; i++) {
		size_t type = 0;

		while (type < COUNT(types) && strcasecmp(types[type][0], items.word[i]) != 0)
			type++;
		if (type < COUNT(types))
			buf_join(&events, ',', types[type][1]);
		else
			directive_unmet(r->job, r->at, items.word[i], "creel sends no such mail");
	}
	return read_same(r, events.length > 0 ? buf_keep(&events, &r->job->pool) : "none");
}

static int
read_export(struct reading *r, const char *value)
{
	struct words items = words_split(&r->job->pool, value, ",");

	r->job->export_none = true;
	for (size_t i = 0; i < items.count; i++) {
		if (strcasecmp(items.word[i], "ALL") == 0)
			r->job->export_none = false;
		else if (strcasecmp(items.word[i], "NONE") != 0 &&
			read_same(r, items.word[i]) == -1)
			return -1;
	}
	return 0;
}

static int
read_constraint(struct reading *r, const char *value)
{
	struct words features = words_split(&r->job->pool, value, "&,");

	if (strpbrk(value, "|*[(") != NULL)
		return error_set(r->e, "creel takes features joined by & only");
	for (size_t i = 0; i < features.count; i++)
		if (read_same(r, features.word[i]) == -1)
			return -1;
	return 0;
}

/* [B:]SIGNAL[@SECONDS] */
static int
read_signal(struct reading *r, const char *value)
{
	const char *colon = strchr(value, ':');

	return description_setf(r->job, r->option, r->e, "%s%s", colon != NULL ? colon + 1 : value,
		strchr(value, '@') != NULL ? "" : "@60");
}

static const struct slurm_option {
	const char *names;
	slurm_reader *read;
	const char *option;
} options[] = {
	{ "N,nodes", read_same, "nodes" },
	{ "n,ntasks", read_tasks, NULL },
	{ "ntasks-per-node,tasks-per-node", read_tasks_per_node, NULL },
	{ "ntasks-per-socket", read_same, "per-slot" },
	{ "ntasks-per-core", read_same, "per-core" },
	{ "c,cpus-per-task", read_cpus_per_task, NULL },
	{ "mem", read_memory, "mem" },
	{ "mem-per-cpu", read_memory, "mem-per-core" },
	{ "G,gpus", read_gpus, NULL },
	{ "gpus-per-node", read_gpus_per_node, NULL },
	{ "gpus-per-task", read_gpus_per_task, NULL },
	{ "gres", read_gres, NULL },
	{ "t,time", read_time, "time" },
	{ "p,partition", read_same, "queue" },
	{ "C,constraint", read_constraint, "resource" },
	{ "exclusive", read_same, "exclusive" },
	{ "a,array", read_same, "array" },
	{ "d,dependency", read_dependencies, NULL },
	{ "b,begin", read_begin, "begin" },
	{ "H,hold", read_same, "hold" },
	{ "requeue", read_same, "rerun" },
	{ "no-requeue", read_opposite, "rerun" },
	{ "signal", read_signal, "warn" },
	{ "W,wait", read_same, "wait" },
	{ "J,job-name", read_same, "name" },
	{ "A,account", read_same, "account" },
	{ "D,chdir,workdir", read_same, "chdir" },
	{ "o,output", read_file_name, "output" },
	{ "e,error", read_file_name, "error" },
	{ "i,input", read_file_name, "input" },
	{ "export", read_export, "env" },
	{ "mail-type", read_mail_type, "mail" },
	{ "mail-user", read_same, "mail-to" },
	{ "comment,parsable", read_nothing, NULL },
};

static bool
is_flag(const char *name)
{
	return list_has("exclusive,H,hold,requeue,no-requeue,W,wait,parsable", name);
}

static int
read_option(struct reading *r)
{
	const struct directive *at = r->at;

	if (list_has(r->job->ignored, at->name))
		return 0;
	for (size_t i = 0; i < COUNT(options); i++) {
		if (!list_has(options[i].names, at->name))
			continue;
		if (empty(at->value) && !is_flag(at->name))
			return error_set(r->e, "a value is missing");
		r->option = options[i].option;
		return options[i].read(r, at->value);
	}
	directive_unmet(r->job, at, at->name, "creel does not read this option");
	return 0;
}

static int
set_count(struct reading *r, const char *option, int64_t count)
{
	return count > 0 ? description_setf(r->job, option, r->e, "%lld", (long long)count) : 0;
}

/* GPUs come so many to a node, so a total must divide among a known number of nodes. */
static int
settle_gpus(struct reading *r, int64_t tasks)
{
	int64_t nodes = r->job->nodes, per_node = r->counts.tasks_per_node;
	int64_t total = r->counts.gpus ? r->counts.gpus : r->counts.gpus_per_task * tasks;

	if (total == 0)
		return 0;
	if (nodes == 0 &&
		set_count(r, "nodes", nodes = per_node ? howmany(tasks, per_node) : 1) == -1)
		return -1;
	if (total % nodes != 0)
		return error_set(r->e,
			"%lld GPUs do not divide among %lld nodes: use --gpus-per-node",
			(long long)total, (long long)nodes);
	return set_count(r, "gpus", total / nodes);
}

static int
settle_counts(struct reading *r)
{
	const struct counts *said = &r->counts;
	struct description *job = r->job;
	int64_t nodes = MAX(job->nodes, 1), per_node = MAX(said->tasks_per_node, 1);
	int64_t tasks = said->tasks ? said->tasks : nodes * per_node;

	if (said->cpus_per_task > 0 &&
		description_setf(
			job, "env", r->e, "SLURM_CPUS_PER_TASK=%d", (int)said->cpus_per_task) == -1)
		return -1;
	if (settle_gpus(r, tasks) == -1)
		return -1;
	if (tasks == nodes && (said->tasks == 0 || tasks == 1) && per_node == 1)
		return set_count(r, "cores", said->cpus_per_task);
	if (set_count(r, "processes", job->request.max_nodes > job->nodes ? said->tasks : tasks) ==
			-1 ||
		set_count(r, "per-machine", said->tasks_per_node) == -1)
		return -1;
	return set_count(r, "threads", said->cpus_per_task);
}

static int
read_options(struct reading *r, const struct directives *list, bool arrays)
{
	for (r->at = list->item; r->at < list->item + list->count; r->at++)
		if (list_has("a,array", r->at->name) == arrays && read_option(r) == -1)
			return error_wrap(r->e, "%s", directive_text(&r->job->pool, r->at, NULL));
	return 0;
}

static int
apply_slurm(struct description *job, const struct directives *list, struct error *e)
{
	struct reading reading = { .job = job, .e = e };
	const char *here = description_here(job, e);
	int rc = here != NULL ? description_setf(job, "env", e, "SLURM_SUBMIT_DIR=%s", here) : -1;

	note_set(&job->pool, &job->spec.notes, "dialect", "slurm");
	job->foreign = true;
	/* The array comes first, since the names of files depend on it. */
	if (rc == -1 || read_options(&reading, list, true) == -1 ||
		read_options(&reading, list, false) == -1)
		rc = -1;
	else if (settle_counts(&reading) == -1)
		rc = error_wrap(e, "%s", list->item->origin);
	job->foreign = false;
	return rc;
}

const struct syntax slurm_syntax = { "#SBATCH", is_flag, false, apply_slurm };
