#include <ctype.h>

#include "base/env.h"
#include "base/ranges.h"
#include "base/units.h"
#include "describe/notes.h"
#include "describe/values.h"
#include "model/job.h"

enum { LABEL_MAX = 1024, PRIORITY_MAX = 1023 };

int
read_flag(struct description *job, void *field, const char *text, struct error *e)
{
	(void)job;
	return bool_parse(text, field, e);
}

static int
amount_parse(const char *text, int64_t least, uint32_t *amount, struct error *e)
{
	int64_t number;

	if (number_parse(text, least, AMOUNT_MAX, &number, e) == -1)
		return -1;
	*amount = number;
	return 0;
}

int
read_count(struct description *job, void *field, const char *text, struct error *e)
{
	(void)job;
	return amount_parse(text, 1, field, e);
}

int
read_amount(struct description *job, void *field, const char *text, struct error *e)
{
	(void)job;
	return amount_parse(text, 0, field, e);
}

int
read_size(struct description *job, void *field, const char *text, struct error *e)
{
	(void)job;
	return size_parse(text, field, e);
}

int
read_text(struct description *job, void *field, const char *text, struct error *e)
{
	(void)job;
	*(const char **)field = text;
	return *text == '\0' ? error_set(e, "the value is empty") : 0;
}

/* Text that goes into the journal. */
int
read_label(struct description *job, void *field, const char *text, struct error *e)
{
	if (strlen(text) > LABEL_MAX)
		return error_set(e, "the value is longer than the limit of %d bytes", LABEL_MAX);
	return read_text(job, field, text, e);
}

int
read_nodes(struct description *job, void *field, const char *text, struct error *e)
{
	char *most = pool_strdup(&job->pool, text), *least = strsep(&most, "-");
	uint32_t *nodes = field, *max_nodes = &job->request.max_nodes;

	*max_nodes = 0;
	if (amount_parse(least, 1, nodes, e) == -1 ||
		(most != NULL && amount_parse(most, *nodes, max_nodes, e) == -1))
		return error_set(e,
			"'%s' is not a number of nodes or a rising range, such as 4 or 2-8", text);
	return 0;
}

int
read_select(struct description *job, void *field, const char *text, struct error *e)
{
	*(const char **)field = text;
	return select_parse(&(struct request){ 0 }, &job->pool, text, e);
}

int
read_place(struct description *job, void *field, const char *text, struct error *e)
{
	*(const char **)field = text;
	return place_parse(&(struct request){ 0 }, &job->pool, text, e);
}

int
read_resource(struct description *job, void *field, const char *text, struct error *e)
{
	const char *entry = strchr(text, '=') ? text : pool_printf(&job->pool, "%s=true", text);

	if (*entry == '=' || strchr(entry, '=')[1] == '\0')
		return error_set(e, "'%s' is not NAME or NAME=VALUE", text);
	if (env_get(field, pool_strndup(&job->pool, entry, strcspn(entry, "="))) == NULL)
		words_add(field, &job->pool, entry);
	return 0;
}

int
read_order(struct description *job, void *field, const char *text, struct error *e)
{
	static const char *const orders[] = { "block", "cyclic" };
	int order = choice_parse("order", text, orders, COUNT(orders), e);

	(void)job;
	*(bool *)field = order == 1;
	return MIN(order, 0);
}

int
read_offers(struct description *job, void *field, const char *text, struct error *e)
{
	static const char *const ways[] = {
		[OFFERS_NONE] = "none", [OFFERS_ASK] = "ask", [OFFERS_ACCEPT] = "accept"
	};
	int way = choice_parse("way to take offers", text, ways, COUNT(ways), e);

	(void)job;
	*(enum offers *)field = MAX(way, 0);
	return MIN(way, 0);
}

int
read_directives(struct description *job, void *field, const char *text, struct error *e)
{
	static const char *const systems[] = { "creel", "pbs", "slurm", "none" };
	int system = choice_parse("kind of directive", text, systems, COUNT(systems), e);

	(void)job;
	*(const char **)field = systems[MAX(system, 0)];
	return MIN(system, 0);
}

int
read_time(struct description *job, void *field, const char *text, struct error *e)
{
	usec_t *limit = field;
	int64_t bare;

	(void)job;
	*limit = 0;
	if (strcasecmp(text, "none") == 0 || strcasecmp(text, "unlimited") == 0)
		return 0;
	if (number_parse(text, 0, INT64_MAX, &bare, e) == 0)
		return error_set(e,
			"'%s' needs a unit: write %llds for seconds or %lldm for minutes", text,
			(long long)bare, (long long)bare);
	if (duration_parse(text, limit, e) == -1)
		return -1;
	return *limit == 0 ? error_set(e, "'%s' leaves no time: for no limit, say none", text) : 0;
}

int
read_begin(struct description *job, void *field, const char *text, struct error *e)
{
	(void)job;
	return time_parse(text, clock_now(), field, e);
}

int
read_warn(struct description *job, void *field, const char *text, struct error *e)
{
	char *before = pool_strdup(&job->pool, text), *name = strsep(&before, "@");
	struct spec *spec = field;
	int signal;

	if (before == NULL)
		return error_set(e, "'%s' is not SIGNAL@DURATION, such as USR1@5m", text);
	if (signal_parse(name, &signal, e) == -1)
		return -1;
	spec->warn_signal = signal;
	return duration_parse(before, &spec->warn_before, e);
}

int
read_priority(struct description *job, void *field, const char *text, struct error *e)
{
	int64_t priority = 0;
	int rc = number_parse(text, -PRIORITY_MAX - 1, PRIORITY_MAX, &priority, e);

	(void)job;
	*(int32_t *)field = priority;
	return rc;
}

/* Rewrites ranges that overlap or are out of order. NULL for nonsense, and past the limit. */
static const char *
indices_sorted(struct pool *pool, const char *text)
{
	struct buf sorted = { 0 };
	uint32_t *indices = NULL;
	size_t count = 0, kept = 0;

	for (struct range range; count <= ARRAY_TASKS_MAX && ranges_next(&text, &range);)
		for (uint32_t index = range.first; index <= range.last && count <= ARRAY_TASKS_MAX;
			index += range.step)
			*PUSH(indices, count) = index;
	if (*text != '\0' || count == 0 || count > ARRAY_TASKS_MAX) {
		free(indices);
		return NULL;
	}
	qsort(indices, count, sizeof *indices, compare_u32);
	for (size_t i = 0; i < count; i++)
		if (kept == 0 || indices[i] != indices[kept - 1])
			indices[kept++] = indices[i];
	ranges_format(&sorted, indices, kept);
	free(indices);
	return buf_keep(&sorted, pool);
}

int
read_array(struct description *job, void *field, const char *text, struct error *e)
{
	char *throttle = pool_strdup(&job->pool, text);
	const char *indices = strsep(&throttle, "%");
	struct spec *spec = field;

	if (throttle != NULL && !description_settled(job, "max-running") &&
		amount_parse(throttle, *indices != '\0', &spec->throttle, e) == -1)
		return -1;
	if (throttle != NULL && *indices == '\0')
		return 0;
	spec->array = ranges_count(indices) > 0 ? indices : indices_sorted(&job->pool, indices);
	if (spec->array == NULL || ranges_count(spec->array) > ARRAY_TASKS_MAX)
		return error_set(e,
			"'%s' is not up to %d indices, such as 1-100, 0-99:3%%10 or 1,4,7-9", text,
			ARRAY_TASKS_MAX);
	return 0;
}

static int
add_dependencies(struct description *job, const char **after, const char *kind, const char *text,
	struct error *e)
{
	struct words ids = words_split(&job->pool, text, ", \t\r\n");
	struct buf list = { 0 };
	int rc = ids.count == 0 ? error_set(e, "no job is named") : 0;

	buf_puts(&list, *after != NULL ? *after : "");
	for (size_t i = 0; i < ids.count && rc == 0; i++) {
		const char *rest = ids.word[i];
		struct job_id id;

		/* qsub prints ids with a server's name after them. */
		if (!job_id_scan(&rest, &id) || *rest != '.' || !isalpha((unsigned char)rest[1]))
			rc = job_id_parse(ids.word[i], &id, e);
		if (rc == -1)
			break;
		buf_join(&list, ',', kind);
		buf_printf(&list, id.has_task ? ":%u.%u" : ":%u", id.job, id.task);
	}
	*after = buf_keep(&list, &job->pool);
	return rc;
}

int
read_after(struct description *job, void *field, const char *text, struct error *e)
{
	return add_dependencies(job, field, "any", text, e);
}

int
read_after_ok(struct description *job, void *field, const char *text, struct error *e)
{
	return add_dependencies(job, field, "ok", text, e);
}

int
read_after_fail(struct description *job, void *field, const char *text, struct error *e)
{
	return add_dependencies(job, field, "fail", text, e);
}

int
read_after_start(struct description *job, void *field, const char *text, struct error *e)
{
	return add_dependencies(job, field, "start", text, e);
}

int
read_variable(struct description *job, void *field, const char *text, struct error *e)
{
	struct words *variables = field, settled = { variables->word, job->settled_variables };
	const char *name = pool_strndup(&job->pool, text, strcspn(text, "="));
	const char *value = strchr(text, '=') != NULL ? text + strlen(name) + 1 : getenv(name);

	if (*name == '\0')
		return error_set(e, "'%s' is not NAME or NAME=VALUE", text);
	if (value == NULL)
		return error_set(e, "%s is not set here, so it cannot be passed on", name);
	if (env_get(&settled, name) == NULL)
		env_set(variables, &job->pool, name, "%s", value);
	return 0;
}

int
read_umask(struct description *job, void *field, const char *text, struct error *e)
{
	char *end;
	unsigned long mask = strtoul(text, &end, 8);

	(void)job;
	*(mode_t *)field = mask;
	if (end == text || *end != '\0' || mask > 0777)
		return error_set(e, "'%s' is not an octal mask, such as 022", text);
	return 0;
}

static int
read_note(struct description *job, const char **notes, const char *name, const char *text,
	struct error *e)
{
	if (read_label(job, &text, text, e) == -1)
		return -1;
	note_set(&job->pool, notes, name, text);
	return 0;
}

int
read_account(struct description *job, void *field, const char *text, struct error *e)
{
	return read_note(job, field, "account", text, e);
}

int
read_project(struct description *job, void *field, const char *text, struct error *e)
{
	return read_note(job, field, "project", text, e);
}

int
read_mail(struct description *job, void *field, const char *text, struct error *e)
{
	static const char *const events[] = { "abort", "begin", "end", "fail", "tasks", "none" };
	static const char letters[] = "abefjn";
	struct words asked = words_split(&job->pool, text, ", ");
	char points[sizeof letters] = "";

	for (size_t i = 0; i < asked.count; i++) {
		int event = choice_parse("event", asked.word[i], events, COUNT(events), e);

		if (event == -1)
			return -1;
		if (strchr(points, letters[event]) == NULL)
			points[strlen(points)] = letters[event];
	}
	return read_note(job, field, "mail", strchr(points, 'n') != NULL ? "n" : points, e);
}

int
read_mail_to(struct description *job, void *field, const char *text, struct error *e)
{
	struct words addresses = words_split(&job->pool, text, ", ");

	for (size_t i = 0; i < addresses.count; i++)
		if (!mail_address_valid(addresses.word[i]))
			return error_set(e, "'%s' is not a mail address, such as ann@example.org",
				addresses.word[i]);
	return read_note(job, field, "mail_to", words_join(&job->pool, &addresses, ','), e);
}
