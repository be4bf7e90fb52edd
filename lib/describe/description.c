/* The table of options, which every source of a description goes through. */
#include <assert.h>
#include <stdarg.h>
#include <stdio.h>

#include "describe/values.h"

#define AT(field) offsetof(struct description, field)

struct job_option {
	const char *name;
	char letter;
	const char *value; /* what --help calls it; NULL for a flag */
	value_reader *read;
	size_t field;
	const char *help;
	const char *heading; /* of the group that starts here */
};

/* clang-format off */
static const struct job_option options[] = {
	{ "nodes", 'N', "N|MIN-MAX", read_nodes, AT(nodes), "distinct nodes", "Resources" },
	{ "cores", 'c', "N", read_count, AT(cores), "cores on each node", NULL },
	{ "mem", 0, "SIZE", read_size, AT(mem), "memory on each node, such as 4gb", NULL },
	{ "mem-per-core", 0, "SIZE", read_size, AT(mem_per_core), "memory for each core", NULL },
	{ "total-mem", 0, "SIZE", read_size, AT(total_mem), "memory for the whole job", NULL },
	{ "gpus", 0, "N", read_amount, AT(gpus), "GPUs on each node", NULL },
	{ "time", 't', "DURATION", read_time, AT(spec.limit), "limit, such as 15m or 2:00:00", NULL },
	{ "exclusive", 0, NULL, read_flag, AT(request.exclusive), "share no node", NULL },
	{ "select", 0, "CHUNKS", read_select, AT(select), "as in 2:ncpus=4:mem=8gb+1:ngpus=1", NULL },
	{ "place", 0, "RULES", read_place, AT(place), "as in scatter:excl:group=LABEL", NULL },
	{ "group", 0, "LABEL", read_label, AT(request.group), "nodes that agree in this label", NULL },
	{ "resource", 0, "NAME[=VALUE]", read_resource, AT(resources),
		"only nodes with this label or resource", NULL },
	{ "queue", 'q', "QUEUE", read_label, AT(spec.queue), "instead of the site's first", NULL },

	{ "processes", 'n', "N", read_count, AT(request.topology.processes),
		"exactly so many", "Topology" },
	{ "per-machine", 0, "N", read_count, AT(request.topology.per_machine),
		"at most so many on a node", NULL },
	{ "per-slot", 0, "N", read_count, AT(request.topology.per_slot),
		"at most so many on a CPU socket", NULL },
	{ "per-core", 0, "N", read_count, AT(request.topology.per_core),
		"at most so many on a core", NULL },
	{ "threads", 0, "N", read_count, AT(request.topology.threads), "cores for each process", NULL },
	{ "order", 0, "block|cyclic", read_order, AT(request.topology.cyclic),
		"how ranks are dealt to nodes", NULL },
	{ "spmd", 0, "HOW", read_text, AT(body.spmd), "single, multi, mpi or a site's launcher", NULL },

	{ "offers", 0, "ask|accept", read_offers, AT(spec.offers),
		"let the scheduler resize it", "Malleability" },
	{ "each-node", 0, NULL, read_flag, AT(spec.each_node),
		"run once on each node, as they come and go", NULL },

	{ "array", 0, "INDICES[%N]", read_array, AT(spec),
		"tasks such as 1-100, at most N at once", "Flow" },
	{ "max-running", 0, "N", read_amount, AT(spec.throttle), "the same as that %N", NULL },
	{ "each-line", 0, NULL, read_flag, AT(each_line), "a task for each line of input", NULL },
	{ "after", 0, "ID,...", read_after, AT(spec.after), "once these have ended", NULL },
	{ "after-ok", 0, "ID,...", read_after_ok, AT(spec.after), "once these have succeeded", NULL },
	{ "after-fail", 0, "ID,...", read_after_fail, AT(spec.after), "once these have failed", NULL },
	{ "after-start", 0, "ID,...", read_after_start, AT(spec.after),
		"once these have started", NULL },
	{ "hold", 0, NULL, read_flag, AT(spec.hold), "not before it is released", NULL },
	{ "begin", 0, "TIME", read_begin, AT(spec.begin), "not before HH:MM, a date or +DURATION", NULL },
	{ "priority", 0, "N", read_priority, AT(spec.priority), "from -1024 to 1023", NULL },
	{ "rerun", 0, NULL, read_flag, AT(spec.rerun), "run again if a node is lost", NULL },
	{ "warn", 0, "SIGNAL@DURATION", read_warn, AT(spec), "signal so long before the limit", NULL },
	{ "key", 0, "TEXT", read_label, AT(spec.key), "the same key gives the same job", NULL },
	{ "wait", 0, NULL, read_flag, AT(wait), "wait for it, and exit with its status", NULL },

	{ "name", 0, "NAME", read_label, AT(spec.name), "instead of the program's", "Other" },
	{ "output", 'o', "FILE", read_text, AT(body.output), "with %j id, %a index, %x name", NULL },
	{ "error", 'e', "FILE", read_text, AT(body.error), "keep standard error apart", NULL },
	{ "input", 0, "FILE", read_text, AT(body.input), "instead of /dev/null", NULL },
	{ "chdir", 0, "DIRECTORY", read_text, AT(body.directory), "instead of this one", NULL },
	{ "env", 0, "NAME[=VALUE]", read_variable, AT(body.environment), "set a variable", NULL },
	{ "umask", 0, "MODE", read_umask, AT(body.umask), "instead of this process's", NULL },
	{ "account", 0, "TEXT", read_account, AT(spec.notes), "a label for accounting", NULL },
	{ "project", 0, "TEXT", read_project, AT(spec.notes), "another", NULL },
	{ "mail", 0, "EVENT,...", read_mail, AT(spec.notes), "on begin, end, fail or abort", NULL },
	{ "mail-to", 0, "ADDRESS,...", read_mail_to, AT(spec.notes), "instead of yourself", NULL },
	{ "directives", 0, "SYSTEM", read_directives, AT(directives),
		"read only creel, pbs, slurm or none", NULL },
	{ "file", 'f', "FILE", read_text, AT(file), "a description in YAML, JSDL or RSL", NULL },
	{ "dry-run", 0, NULL, read_flag, AT(dry_run), "show the job, and submit nothing", NULL },
};
/* clang-format on */

static_assert(COUNT(options) <= DESCRIPTION_OPTIONS_MAX, "set_by is too short");

static const struct job_option *
option_named(const char *name)
{
	for (const struct job_option *option = options; option < options + COUNT(options); option++)
		if (same(option->name, name) ||
			(*name != '\0' && *name == option->letter && name[1] == '\0'))
			return option;
	return NULL;
}

bool
description_knows(const char *name)
{
	return option_named(name) != NULL;
}

bool
description_is_flag(const char *name)
{
	const struct job_option *option = option_named(name);

	return option != NULL && option->value == NULL;
}

const char *
description_nearest(const char *name)
{
	const char *names[COUNT(options)];

	for (size_t i = 0; i < COUNT(options); i++)
		names[i] = options[i].name;
	return text_nearest(name, names, COUNT(names));
}

int
description_given(const struct description *job, const char *name)
{
	const struct job_option *option = option_named(name);

	return option != NULL ? job->set_by[option - options] : 0;
}

bool
description_settled(const struct description *job, const char *name)
{
	int source = description_given(job, name);

	return source != 0 && source <= job->source;
}

static int
refuse_unknown(const char *name, struct error *e)
{
	const char *nearest = description_nearest(name);
	const char *dashes = strlen(name) == 1 ? "-" : "--";

	if (nearest != NULL)
		return error_set(
			e, "unknown option %s%s: did you mean --%s?", dashes, name, nearest);
	return error_set(e, "unknown option %s%s: creel-submit --help lists them", dashes, name);
}

static bool
adds_up(const struct job_option *option)
{
	return option->field == AT(spec.after) || option->field == AT(body.environment) ||
		option->field == AT(resources);
}

int
description_set(struct description *job, const char *name, const char *value, struct error *e)
{
	const struct job_option *option = option_named(name);

	if (option == NULL)
		return refuse_unknown(name, e);
	if (value == NULL && option->value != NULL)
		return error_set(e, "--%s needs a value: %s", option->name, option->value);
	if (description_settled(job, name) && !adds_up(option))
		return 0;
	job->set_by[option - options] = job->source + 1;
	value = value != NULL ? pool_strdup(&job->pool, value) : "true";
	if (option->read(job, (char *)job + option->field, value, e) == 0)
		return 0;
	job->fault = FAULT_VALUE;
	return job->foreign ? -1 : error_wrap(e, "--%s", option->name);
}

int
description_setf(
	struct description *job, const char *name, struct error *e, const char *format, ...)
{
	va_list args;
	char *value;

	va_start(args, format);
	value = pool_vprintf(&job->pool, format, args);
	va_end(args);
	return description_set(job, name, value, e);
}

void
description_unmet(struct description *job, const char *name, const char *complaint)
{
	*PUSH(job->unmet, job->unmet_count) =
		(struct unmet){ pool_strdup(&job->pool, name), pool_strdup(&job->pool, complaint) };
}

void
description_next_source(struct description *job)
{
	job->source++;
	job->settled_variables = job->body.environment.count;
}

void
description_free(struct description *job)
{
	free(job->unmet);
	pool_free(&job->pool);
}

struct getopt_tables
description_getopt(struct pool *pool, const char *own_letters, const struct option *own)
{
	struct buf letters = { 0 };
	struct option *names;
	size_t count = 0;

	while (own[count].name != NULL)
		count++;
	names = pool_alloc(pool, count + COUNT(options) + 1, sizeof *names);
	memcpy(names, own, count * sizeof *own);
	buf_puts(&letters, own_letters);
	for (size_t i = 0; i < COUNT(options); i++) {
		bool flag = options[i].value == NULL;

		names[count++] = (struct option){ options[i].name,
			flag ? optional_argument : required_argument, NULL,
			DESCRIPTION_OPTION_FIRST + i };
		if (options[i].letter != 0) {
			buf_putc(&letters, options[i].letter);
			buf_puts(&letters, flag ? "" : ":");
		}
	}
	return (struct getopt_tables){ buf_keep(&letters, pool), names };
}

const char *
description_option_name(int option)
{
	for (size_t i = 0; i < COUNT(options) && option != 0; i++)
		if (option == options[i].letter || option == DESCRIPTION_OPTION_FIRST + (int)i)
			return options[i].name;
	return NULL;
}

int
description_take(struct description *job, int option, const char *value, struct error *e)
{
	const char *name = description_option_name(option);

	if (name == NULL)
		return 0;
	return description_set(job, name, value, e) == 0 ? 1 : -1;
}

void
description_help(struct buf *out)
{
	for (const struct job_option *option = options; option < options + COUNT(options);
		option++) {
		char form[64];

		if (option->heading != NULL)
			buf_printf(out, "\n%s:\n", option->heading);
		snprintf(form, sizeof form, "--%s %s", option->name,
			option->value != NULL ? option->value : "");
		if (option->letter != 0)
			buf_printf(out, "  -%c, %-24s %s\n", option->letter, form, option->help);
		else
			buf_printf(out, "      %-24s %s\n", form, option->help);
	}
}
