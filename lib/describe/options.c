#include <assert.h>
#include <ctype.h>

#include "base/env.h"
#include "base/ranges.h"
#include "base/units.h"
#include "describe/notes.h"
#include "describe/options.h"
#include "model/job.h"

enum { LABEL_MAX = 1024, PRIORITY_MAX = 1023 };

static int
read_flag(const struct value *v)
{
	return bool_parse(v->text, v->field, v->e);
}

static int
read_count(const struct value *v)
{
	return count_parse(v->text, 1, v->field, v->e);
}

static int
read_amount(const struct value *v)
{
	return count_parse(v->text, 0, v->field, v->e);
}

static int
read_size(const struct value *v)
{
	return size_parse(v->text, v->field, v->e);
}

static int
read_begin(const struct value *v)
{
	return time_parse(v->text, clock_now(), v->field, v->e);
}

static int
read_text(const struct value *v)
{
	*(const char **)v->field = v->text;
	return *v->text == '\0' ? error_set(v->e, "the value is empty") : 0;
}

/* For text that goes into the journal. */
static int
label_check(const char *text, struct error *e)
{
	if (strlen(text) > LABEL_MAX)
		return error_set(e, "the value is longer than the limit of %d bytes", LABEL_MAX);
	return *text == '\0' ? error_set(e, "the value is empty") : 0;
}

static int
read_label(const struct value *v)
{
	*(const char **)v->field = v->text;
	return label_check(v->text, v->e);
}

static int
read_nodes(const struct value *v)
{
	char *most = pool_strdup(&v->job->pool, v->text), *least = strsep(&most, "-");
	uint32_t *nodes = v->field, *max_nodes = &v->job->request.max_nodes;

	*max_nodes = 0;
	if (count_parse(least, 1, nodes, v->e) == -1 ||
		(most != NULL && count_parse(most, *nodes, max_nodes, v->e) == -1))
		return error_set(v->e,
			"'%s' is not a number of nodes or a rising range, such as 4 or 2-8",
			v->text);
	return 0;
}

/* These two are only checked here: what they mean depends on the options around them. */
static int
read_select(const struct value *v)
{
	*(const char **)v->field = v->text;
	return select_parse(&(struct request){ 0 }, &v->job->pool, v->text, v->e);
}

static int
read_place(const struct value *v)
{
	*(const char **)v->field = v->text;
	return place_parse(&(struct request){ 0 }, &v->job->pool, v->text, v->e);
}

static int
read_resource(const struct value *v)
{
	char *amount = pool_strdup(&v->job->pool, v->text), *name = strsep(&amount, "=");

	if (*name == '\0' || (amount != NULL && *amount == '\0'))
		return error_set(v->e, "'%s' is not NAME or NAME=VALUE", v->text);
	env_default(v->field, &v->job->pool, name, amount ?: "true");
	return 0;
}

static int
read_order(const struct value *v)
{
	static const char *const orders[] = { "block", "cyclic" };
	int order = choice_parse("order", v->text, orders, COUNT(orders), v->e);

	*(bool *)v->field = order == 1;
	return MIN(order, 0);
}

static int
read_offers(const struct value *v)
{
	static const char *const ways[] = {
		[OFFERS_NONE] = "none", [OFFERS_ASK] = "ask", [OFFERS_ACCEPT] = "accept"
	};
	int way = choice_parse("way to take offers", v->text, ways, COUNT(ways), v->e);

	*(enum offers *)v->field = MAX(way, 0);
	return MIN(way, 0);
}

static int
read_directives(const struct value *v)
{
	static const char *const systems[] = { "creel", "pbs", "slurm", "none" };
	int system = choice_parse("kind of directive", v->text, systems, COUNT(systems), v->e);

	*(const char **)v->field = systems[MAX(system, 0)];
	return MIN(system, 0);
}

static int
read_time(const struct value *v)
{
	usec_t *limit = v->field;
	int64_t bare;

	*limit = 0;
	if (strcasecmp(v->text, "none") == 0 || strcasecmp(v->text, "unlimited") == 0)
		return 0;
	if (number_parse(v->text, 1, INT64_MAX, &bare, v->e) == 0)
		return error_set(v->e,
			"'%s' needs a unit: write %jds for seconds or %jdm for minutes", v->text,
			(intmax_t)bare, (intmax_t)bare);
	if (duration_parse(v->text, limit, v->e) == -1)
		return -1;
	return *limit > 0 ? 0
			  : error_set(v->e, "'%s' leaves no time: for no limit, say none", v->text);
}

static int
read_warn(const struct value *v)
{
	char *before = pool_strdup(&v->job->pool, v->text), *name = strsep(&before, "@");
	struct spec *spec = v->field;
	int signal;

	if (before == NULL)
		return error_set(v->e, "'%s' is not SIGNAL@DURATION, such as USR1@5m", v->text);
	if (signal_parse(name, &signal, v->e) == -1)
		return -1;
	spec->warn_signal = signal;
	return duration_parse(before, &spec->warn_before, v->e);
}

static int
read_priority(const struct value *v)
{
	int64_t priority = 0;
	int rc = number_parse(v->text, -PRIORITY_MAX - 1, PRIORITY_MAX, &priority, v->e);

	*(int32_t *)v->field = priority;
	return rc;
}

static int
read_array(const struct value *v)
{
	char *throttle = pool_strdup(&v->job->pool, v->text);
	const char *indices = strsep(&throttle, "%");
	struct spec *spec = v->field;

	if (throttle != NULL && !description_settled(v->job, "max-running") &&
		count_parse(throttle, *indices != '\0', &spec->throttle, v->e) == -1)
		return -1;
	if (throttle != NULL && *indices == '\0')
		return 0;
	if ((spec->array = ranges_sorted(&v->job->pool, indices, ARRAY_TASKS_MAX)) == NULL)
		return error_set(v->e,
			"'%s' is not a list of up to %d indices, such as 1-100, 0-99:3%%10 or 1,4,7-9",
			v->text, ARRAY_TASKS_MAX);
	return 0;
}

/* qsub prints ids with a server's name after them. */
static bool
pbs_id_scan(const char *text, struct job_id *id)
{
	return job_id_scan(&text, id) && *text == '.' && isalpha((unsigned char)text[1]);
}

/* The four --after options make one list, of KIND:ID. */
static int
read_after(const struct value *v)
{
	const char **after = v->field, *kind = text_after(v->name, "after-") ?: "any";
	struct pool *pool = &v->job->pool;
	struct words ids = words_split(pool, v->text, ", \t\r\n");
	struct words all = words_split(pool, *after, ",");
	struct job_id id;

	for (size_t i = 0; i < ids.count; i++) {
		if (!pbs_id_scan(ids.word[i], &id) && job_id_parse(ids.word[i], &id, v->e) == -1)
			return -1;
		words_printf(&all, pool, id.has_task ? "%s:%u.%u" : "%s:%u", kind, id.job, id.task);
	}
	*after = words_join(pool, &all, ',');
	return ids.count == 0 ? error_set(v->e, "no job is named") : 0;
}

static int
read_variable(const struct value *v)
{
	struct words *variables = v->field,
		     settled = { variables->word, v->job->settled_variables };
	char *given = pool_strdup(&v->job->pool, v->text), *name = strsep(&given, "=");
	const char *value = given ?: getenv(name);

	if (*name == '\0')
		return error_set(v->e, "'%s' is not NAME or NAME=VALUE", v->text);
	if (value == NULL)
		return error_set(v->e, "%s is not set here, so it cannot be passed on", name);
	if (env_get(&settled, name) == NULL)
		env_assign(variables, &v->job->pool, name, value);
	return 0;
}

static int
read_umask(const struct value *v)
{
	unsigned long mask = strtoul(v->text, NULL, 8);

	*(mode_t *)v->field = mask;
	if (!made_of(v->text, "01234567") || mask > 0777)
		return error_set(v->e, "'%s' is not an octal mask, such as 022", v->text);
	return 0;
}

static int
set_note(const struct value *v, const char *name, const char *text)
{
	description_note(v->job, name, text);
	return label_check(text, v->e);
}

static int
read_note(const struct value *v)
{
	return set_note(v, v->name, v->text);
}

static int
read_mail(const struct value *v)
{
	static const char *const events[] = { "abort", "begin", "end", "fail", "tasks", "none" };
	static const char letters[] = "abefjn";
	struct words asked = words_split(&v->job->pool, v->text, ", ");
	char points[sizeof letters] = "";

	for (size_t i = 0; i < asked.count; i++) {
		int event = choice_parse("event", asked.word[i], events, COUNT(events), v->e);

		if (event == -1)
			return -1;
		if (strchr(points, letters[event]) == NULL)
			points[strlen(points)] = letters[event];
	}
	return set_note(v, "mail", strchr(points, 'n') != NULL ? "n" : points);
}

static int
read_mail_to(const struct value *v)
{
	struct words addresses = words_split(&v->job->pool, v->text, ", ");

	for (size_t i = 0; i < addresses.count; i++)
		if (!mail_address_valid(addresses.word[i]))
			return error_set(v->e,
				"'%s' is not a mail address, such as ann@example.org",
				addresses.word[i]);
	return set_note(v, "mail_to", words_join(&v->job->pool, &addresses, ','));
}

#define AT(field) offsetof(struct description, field)

/* clang-format off */
const struct job_option job_options[] = {
	{ "nodes", 'N', "N|MIN-MAX", read_nodes, AT(nodes), "distinct nodes" },
	{ "cores", 'c', "N", read_count, AT(cores), "cores on each node" },
	{ "mem", 0, "SIZE", read_size, AT(mem), "memory on each node, such as 4gb" },
	{ "mem-per-core", 0, "SIZE", read_size, AT(mem_per_core), "memory for each core" },
	{ "total-mem", 0, "SIZE", read_size, AT(total_mem), "memory for the whole job" },
	{ "gpus", 0, "N", read_amount, AT(gpus), "GPUs on each node" },
	{ "time", 't', "DURATION", read_time, AT(spec.limit), "limit, such as 15m or 2:00:00" },
	{ "exclusive", 0, NULL, read_flag, AT(request.exclusive), "share no node" },
	{ "select", 0, "CHUNKS", read_select, AT(select), "as in 2:ncpus=4:mem=8gb+1:ngpus=1" },
	{ "place", 0, "RULES", read_place, AT(place), "as in scatter:excl:group=LABEL" },
	{ "group", 0, "LABEL", read_label, AT(request.group), "nodes that agree in this label" },
	{ "resource", 0, "NAME[=VALUE]", read_resource, AT(resources),
		"only nodes with this label or resource" },
	{ "queue", 'q', "QUEUE", read_label, AT(spec.queue), "instead of the site's first" },

	{ "processes", 'n', "N", read_count, AT(request.topology.processes), "exactly so many" },
	{ "per-machine", 0, "N", read_count, AT(request.topology.per_machine),
		"at most so many on a node" },
	{ "per-slot", 0, "N", read_count, AT(request.topology.per_slot),
		"at most so many on a CPU socket" },
	{ "per-core", 0, "N", read_count, AT(request.topology.per_core),
		"at most so many on a core" },
	{ "threads", 0, "N", read_count, AT(request.topology.threads), "cores for each process" },
	{ "order", 0, "block|cyclic", read_order, AT(request.topology.cyclic),
		"how ranks are dealt to nodes" },
	{ "spmd", 0, "HOW", read_text, AT(body.spmd), "single, multi, mpi or a site's launcher" },

	{ "offers", 0, "ask|accept", read_offers, AT(spec.offers), "let the scheduler resize it" },
	{ "each-node", 0, NULL, read_flag, AT(spec.each_node),
		"run once on each node, as they come and go" },

	{ "array", 0, "INDICES[%N]", read_array, AT(spec),
		"tasks such as 1-100, at most N at once" },
	{ "max-running", 0, "N", read_amount, AT(spec.throttle), "the same as that %N" },
	{ "each-line", 0, NULL, read_flag, AT(each_line), "a task for each line of input" },
	{ "after", 0, "ID,...", read_after, AT(spec.after), "once these have ended" },
	{ "after-ok", 0, "ID,...", read_after, AT(spec.after), "once these have succeeded" },
	{ "after-fail", 0, "ID,...", read_after, AT(spec.after), "once these have failed" },
	{ "after-start", 0, "ID,...", read_after, AT(spec.after), "once these have started" },
	{ "hold", 0, NULL, read_flag, AT(spec.hold), "not before it is released" },
	{ "begin", 0, "TIME", read_begin, AT(spec.begin), "not before HH:MM, a date or +DURATION" },
	{ "priority", 0, "N", read_priority, AT(spec.priority), "from -1024 to 1023" },
	{ "rerun", 0, NULL, read_flag, AT(spec.rerun), "run again if a node is lost" },
	{ "warn", 0, "SIGNAL@DURATION", read_warn, AT(spec), "signal so long before the limit" },
	{ "key", 0, "TEXT", read_label, AT(spec.key), "the same key gives the same job" },
	{ "wait", 0, NULL, read_flag, AT(wait), "wait for it, and exit with its status" },

	{ "name", 0, "NAME", read_label, AT(spec.name), "instead of the program's" },
	{ "output", 'o', "FILE", read_text, AT(body.output), "with %j id, %a index, %x name" },
	{ "error", 'e', "FILE", read_text, AT(body.error), "keep standard error apart" },
	{ "input", 0, "FILE", read_text, AT(body.input), "instead of /dev/null" },
	{ "chdir", 0, "DIRECTORY", read_text, AT(body.directory), "instead of this one" },
	{ "env", 0, "NAME[=VALUE]", read_variable, AT(body.environment), "set a variable" },
	{ "umask", 0, "MODE", read_umask, AT(body.umask), "instead of this process's" },
	{ "account", 0, "TEXT", read_note, AT(spec.notes), "a label for accounting" },
	{ "project", 0, "TEXT", read_note, AT(spec.notes), "another" },
	{ "mail", 0, "EVENT,...", read_mail, AT(spec.notes), "on begin, end, fail or abort" },
	{ "mail-to", 0, "ADDRESS,...", read_mail_to, AT(spec.notes), "instead of yourself" },
	{ "directives", 0, "SYSTEM", read_directives, AT(directives),
		"read only creel, pbs, slurm or none" },
	{ "file", 'f', "FILE", read_text, AT(file), "a description in YAML, JSDL or RSL" },
	{ "dry-run", 0, NULL, read_flag, AT(dry_run), "show the job, and submit nothing" },
	{ 0 }
};
/* clang-format on */

static_assert(COUNT(job_options) <= DESCRIPTION_OPTIONS_MAX, "set_by is too short");

const struct job_option *
option_find(const char *name)
{
	bool letter = strlen(name) == 1;

	for (const struct job_option *option = job_options; option->name != NULL; option++)
		if (letter ? *name == option->letter
			   : *name == *option->name && same(name, option->name))
			return option;
	return NULL;
}

const char *
option_meant(const char *name)
{
	static const char *const habits[][2] = { { "a", "array" }, { "J,job-name", "name" },
		{ "p,partition", "queue" }, { "ntasks,np", "processes" },
		{ "cpus,ncpus,ppn,cpus-per-task", "cores" }, { "ntasks-per-node", "per-machine" },
		{ "memory", "mem" }, { "mem-per-cpu", "mem-per-core" }, { "G,gres", "gpus" },
		{ "walltime", "time" }, { "d,depend,dependency", "after-ok" } };
	const char *names[COUNT(job_options) - 1];

	for (size_t i = 0; i < COUNT(habits); i++)
		if (list_has(habits[i][0], name))
			return habits[i][1];
	for (size_t i = 0; i < COUNT(names); i++)
		names[i] = job_options[i].name;
	return text_nearest(name, names, COUNT(names));
}
