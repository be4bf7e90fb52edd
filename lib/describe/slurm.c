/* #SBATCH lines, as Slurm means them. */
#include <ctype.h>

#include "base/hostlist.h"
#include "base/units.h"
#include "describe/context.h"
#include "describe/directives.h"

/* The context of each phrase: counts that only mean something together. 0 is "not said". */
struct counts {
	uint32_t tasks, tasks_per_node, cpus_per_task, gpus, gpus_per_task, listed_nodes;
};

static int
as_count(struct phrase *p)
{
	struct counts *said = p->context;
	uint32_t *count = &said->tasks_per_node;

	if (list_has("n,ntasks", p->name))
		count = &said->tasks;
	else if (list_has("c,cpus-per-task", p->name))
		count = &said->cpus_per_task;
	return count_parse(p->value, 1, count, p->e);
}

/* [TYPE:]COUNT, or a type alone. Only a count for each node has an option. */
static int
as_gpus(struct phrase *p)
{
	struct counts *said = p->context;
	char *count = pool_strdup(p->pool, p->value);

	if (!made_of(count, DIGITS) &&
		phrase_setf(p, "resource", "gpu_type=%s", strsep(&count, ":")) == -1)
		return -1;
	if (p->option != NULL)
		return phrase_set(p, p->option, count ?: "1");
	return count_parse(count ?: "1", 0,
		same(p->name, "gpus-per-task") ? &said->gpus_per_task : &said->gpus, p->e);
}

static int
as_gres(struct phrase *p)
{
	struct words items = words_split(p->pool, p->value, ",");

	for (size_t i = 0; i < items.count; i++) {
		char *amount = items.word[i], *name = strsep(&amount, ":");

		p->value = amount ?: "1";
		if (!same(name, "gpu"))
			phrase_unmet(p, name, "gpu is the only kind that creel reads");
		else if (as_gpus(p) == -1)
			return -1;
	}
	return 0;
}

/* --mem=0 is all of a node's, which leaves none for others. */
static int
as_memory(struct phrase *p)
{
	if (same(p->value, "0") && same(p->option, "mem"))
		phrase_set(p, "exclusive", NULL);
	return made_of(p->value, DIGITS) ? as_megabytes(p) : as_option(p);
}

/* M, M:S, H:M:S, D-H, D-H:M or D-H:M:S. */
static int
as_time(struct phrase *p)
{
	const char *value = p->value, *colon = strchr(value, ':'), *rest = colon != NULL ? "" : "m";
	usec_t span;

	if (list_has("unlimited,infinite,-1", text_lower(p->pool, value)))
		return phrase_set(p, p->option, "none");
	if (strchr(value, '-') != NULL)
		rest = colon == NULL ? ":0:0" : colon == strrchr(value, ':') ? ":0" : "";
	if (!made_of(value, DIGITS ":-") ||
		duration_parse(pool_printf(p->pool, "%s%s", value, rest), &span, p->e) == -1)
		return error_set(p->e, "'%s' is not minutes, M:S, H:M:S or D-H[:M[:S]]", value);
	return phrase_set(p, p->option, span > 0 ? duration_text(span).text : "none");
}

static int
as_begin(struct phrase *p)
{
	if (list_has("midnight,noon", p->value))
		p->value = same(p->value, "noon") ? "12:00" : "00:00";
	else if (text_after(p->value, "now+") != NULL)
		p->value += strlen("now");
	return as_option(p);
}

/* Slurm gives each task of an array an id of its own, so there %j must tell them apart. */
static int
as_file_pattern(struct phrase *p)
{
	struct buf out = { 0 };

	for (const char *at = p->value, *start = at; *at != '\0'; start = ++at) {
		int width = *at == '%' ? strspn(at + 1, DIGITS) : 0;

		if (*at != '%') {
			buf_putc(&out, *at);
			continue;
		}
		at += 1 + width;
		if (*at == '\0' || strchr("%aAjJNntux", *at) == NULL) {
			buf_free(&out);
			return error_set(p->e, "creel cannot fill in %.*s", width + 2, start);
		}
		if (*at == 'u')
			buf_puts(&out, context_submitter(p->pool).name);
		else if (*at == 'n' || *at == 't')
			buf_printf(&out, "%0*d", (int)MIN(strtol(start + 1, NULL, 10), 10), 0);
		else
			buf_printf(&out, "%.*s%c", width + 1, start, strchr("AJ", *at) ? 'j' : *at);
		if (p->job->spec.array != NULL && (*at == 'j' || *at == 'J'))
			buf_puts(&out, "_%a");
	}
	return phrase_set(p, p->option, buf_keep(&out, p->pool));
}

static int
as_dependencies(struct phrase *p)
{
	static const struct meaning types[] = { { "after", NULL, "after-start" },
		{ "afterany", NULL, "after" }, { "afterok", NULL, "after-ok" },
		{ "afternotok", NULL, "after-fail" }, { 0 } };
	struct words items = words_split(p->pool, p->value, ",");

	if (strpbrk(p->value, "?+") != NULL)
		return error_set(p->e, "creel has neither ? for alternatives nor + for a delay");
	for (size_t i = 0; i < items.count; i++) {
		char *ids = items.word[i];
		const char *type = isdigit((unsigned char)*ids) ? "afterany" : strsep(&ids, ":");
		struct words each;

		if ((p->option = meaning_find(types, type)->option) == NULL)
			return error_set(
				p->e, "'%s' is not after, afterany, afterok or afternotok", type);
		each = words_split(p->pool, ids, ":");
		if (phrase_set(p, p->option, words_join(p->pool, &each, ',')) == -1)
			return -1;
	}
	return 0;
}

static int
as_mail_types(struct phrase *p)
{
	struct words types = words_split(p->pool, p->value, ","), events = { 0 };

	for (size_t i = 0; i < types.count; i++) {
		const char *type = text_lower(p->pool, types.word[i]);

		if (list_has("none,begin,end,fail", type))
			words_add(&events, p->pool, type);
		else if (list_has("time_limit,array_tasks", type))
			words_add(&events, p->pool, same(type, "time_limit") ? "abort" : "tasks");
		else if (same(type, "all"))
			words_add(&events, p->pool, "begin,end");
		else
			phrase_unmet(p, types.word[i], "creel sends no such mail");
	}
	return phrase_set(
		p, p->option, events.count > 0 ? words_join(p->pool, &events, ',') : "none");
}

static int
as_export(struct phrase *p)
{
	struct words items = words_split(p->pool, p->value, ",");

	p->job->export_none = true;
	for (size_t i = 0; i < items.count; i++)
		if (strcasecmp(items.word[i], "ALL") == 0)
			p->job->export_none = false;
		else if (strcasecmp(items.word[i], "NONE") != 0)
			words_add(&p->words, p->pool, items.word[i]);
	return as_each(p);
}

static int
as_constraint(struct phrase *p)
{
	if (strpbrk(p->value, "|*[(") != NULL)
		return error_set(p->e, "creel takes features joined by & only");
	p->words = words_split(p->pool, p->value, "&,");
	return as_each(p);
}

static int
as_node_list(struct phrase *p)
{
	struct counts *said = p->context;

	if (hostlist_expand(&p->words, p->pool, p->value, p->e) == -1)
		return -1;
	said->listed_nodes = p->words.count;
	return phrase_setf(p, p->option, "host=%s", p->value);
}

static int
as_opposite(struct phrase *p)
{
	return phrase_set(p, p->option, "false");
}

/* [B:]SIGNAL[@SECONDS] */
static int
as_signal(struct phrase *p)
{
	const char *colon = strchr(p->value, ':');

	return phrase_setf(p, p->option, "%s%s", colon != NULL ? colon + 1 : p->value,
		strchr(p->value, '@') != NULL ? "" : "@60");
}

static const struct meaning options[] = {
	{ "N,nodes", as_option, "nodes" },
	{ "n,ntasks,ntasks-per-node,tasks-per-node,c,cpus-per-task", as_count, NULL },
	{ "ntasks-per-socket", as_option, "per-slot" },
	{ "ntasks-per-core", as_option, "per-core" },
	{ "mem", as_memory, "mem" },
	{ "mem-per-cpu", as_memory, "mem-per-core" },
	{ "G,gpus,gpus-per-task", as_gpus, NULL },
	{ "gpus-per-node", as_gpus, "gpus" },
	{ "gres", as_gres, "gpus" },
	{ "t,time", as_time, "time" },
	{ "p,partition", as_option, "queue" },
	{ "C,constraint", as_constraint, "resource" },
	{ "w,nodelist", as_node_list, "resource" },
	{ "exclusive", as_option, "exclusive" },
	{ "a,array", as_option, "array" },
	{ "d,dependency", as_dependencies, NULL },
	{ "b,begin", as_begin, "begin" },
	{ "H,hold", as_option, "hold" },
	{ "requeue", as_option, "rerun" },
	{ "no-requeue", as_opposite, "rerun" },
	{ "signal", as_signal, "warn" },
	{ "W,wait", as_option, "wait" },
	{ "J,job-name", as_option, "name" },
	{ "A,account", as_option, "account" },
	{ "D,chdir,workdir", as_option, "chdir" },
	{ "o,output", as_file_pattern, "output" },
	{ "e,error", as_file_pattern, "error" },
	{ "i,input", as_file_pattern, "input" },
	{ "export", as_export, "env" },
	{ "mail-type", as_mail_types, "mail" },
	{ "mail-user", as_option, "mail-to" },
	{ "comment,parsable", as_nothing, NULL },
	{ NULL, as_unmet, "creel does not read this option" },
};

static bool
is_flag(const char *name)
{
	return list_has("exclusive,H,hold,requeue,no-requeue,W,wait,parsable", name);
}

static int
read_option(struct phrase p)
{
	const struct meaning *meaning = meaning_find(options, p.name);

	if (list_has(p.job->ignored, p.name))
		return 0;
	if (meaning->names != NULL && empty(p.value) && !is_flag(p.name))
		return error_set(p.e, "%s: a value is missing", p.origin);
	return phrase_translate(p, meaning);
}

static int
set_count(struct description *job, const char *option, uint64_t count, struct error *e)
{
	return count > 0 ? description_setf(job, option, e, "%ju", (uintmax_t)count) : 0;
}

/* GPUs come so many to a node, so a total must divide among a known number of nodes. */
static int
settle_gpus(struct description *job, const struct counts *said, uint64_t tasks, struct error *e)
{
	uint64_t total = said->gpus ?: said->gpus_per_task * tasks;
	uint64_t nodes = job->nodes ?: howmany(tasks, said->tasks_per_node ?: tasks);

	if (total == 0)
		return 0;
	if (total % nodes != 0)
		return error_set(e, "%ju GPUs do not divide among %ju nodes: use --gpus-per-node",
			(uintmax_t)total, (uintmax_t)nodes);
	if (job->nodes == 0 && set_count(job, "nodes", nodes, e) == -1)
		return -1;
	return set_count(job, "gpus", total / nodes, e);
}

static int
settle_counts(struct description *job, const struct counts *said, struct error *e)
{
	uint64_t nodes = MAX(job->nodes, 1), per_node = MAX(said->tasks_per_node, 1);
	uint64_t tasks = said->tasks ?: nodes * per_node;
	bool ranged = job->request.max_nodes > job->nodes;

	if (said->cpus_per_task > 0)
		description_setf(job, "env", e, "SLURM_CPUS_PER_TASK=%u", said->cpus_per_task);
	if (said->tasks_per_node > 0)
		description_setf(job, "env", e, "SLURM_NTASKS_PER_NODE=%u", said->tasks_per_node);
	if (settle_gpus(job, said, tasks, e) == -1)
		return -1;
	if (tasks == nodes && said->tasks <= 1 && per_node == 1)
		return set_count(job, "cores", said->cpus_per_task, e);
	if (set_count(job, "processes", ranged ? said->tasks : tasks, e) == -1 ||
		set_count(job, "per-machine", said->tasks_per_node, e) == -1)
		return -1;
	return set_count(job, "threads", said->cpus_per_task, e);
}

static int
apply_slurm(struct description *job, const struct directives *list, struct error *e)
{
	struct counts said = { 0 };

	if (context_path(job, ".", e) == NULL)
		return -1;
	description_setf(job, "env", e, "SLURM_SUBMIT_DIR=%s", job->here);
	description_note(job, "dialect", "slurm");
	/* The array comes first, since the names of files depend on it. */
	for (int arrays = true; arrays >= false; arrays--)
		for (const struct directive *at = list->item; at < list->item + list->count; at++)
			if (list_has("a,array", at->name) == arrays &&
				read_option(directive_phrase(job, at, &said, e)) == -1)
				return -1;
	if (job->nodes == 0)
		set_count(job, "nodes", said.listed_nodes, e);
	return settle_counts(job, &said, e) == -1 ? error_wrap(e, "%s", list->item->line) : 0;
}

const struct syntax slurm_syntax = { "#SBATCH", is_flag, false, apply_slurm };
