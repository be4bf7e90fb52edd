/* Every option of qsub but -l, as OpenPBS and Torque mean it. */
#include "base/people.h"
#include "base/units.h"
#include "describe/pbs.h"

struct words
pbs_split(struct pool *pool, const char *list)
{
	struct words items = { 0 };

	while (*(list += strspn(list, ", \t")) != '\0') {
		struct buf item = { 0 };

		for (char quote = '\0'; *list != '\0' && (quote != '\0' || *list != ','); list++) {
			if (*list == quote)
				quote = '\0';
			else if (quote == '\0' && strchr("'\"", *list) && strchr(list + 1, *list))
				quote = *list;
			else
				buf_putc(&item, *list == '\\' && list[1] == ',' ? *++list : *list);
		}
		words_add(&items, pool, buf_keep(&item, pool));
	}
	return items;
}

struct phrase
pbs_part(struct phrase whole, const char *name, const char *value)
{
	whole.origin = pool_printf(whole.pool, "%s %s", whole.origin, name);
	whole.name = name;
	whole.value = value;
	return whole;
}

static int
as_dependency(struct phrase *p)
{
	static const struct meaning types[] = { { "after,afterstartarray", NULL, "after-start" },
		{ "afterany,afteranyarray", NULL, "after" },
		{ "afterok,afterokarray", NULL, "after-ok" },
		{ "afternotok,afternotokarray", NULL, "after-fail" }, { 0 } };
	char *rest = pool_strdup(p->pool, p->value), *type = strsep(&rest, ":");

	if ((p->option = meaning_find(types, type)->option) == NULL)
		return error_set(p->e,
			"depend=%s is not one that creel has: "
			"use after, afterok, afternotok or afterany on the later job",
			type);
	if ((p->words = words_split(p->pool, rest, ": ")).count == 0)
		return error_set(p->e, "depend=%s names no job", type);
	if (as_each(p) == -1)
		return -1;
	if (!same(p->option, "after"))
		return 0;
	/* A job that is deleted before it has run does not meet afterany. */
	p->option = "after-start";
	return as_each(p);
}

/* The meaning's option is the one value that asks for what creel does anyway. */
static int
as_default(struct phrase *p)
{
	if (p->option != NULL && strcasecmp(p->value, p->option) == 0)
		return 0;
	return phrase_unmet(p, p->name, "creel has no such attribute");
}

static const struct meaning attributes[] = {
	{ "depend", as_dependency, NULL },
	{ "block", as_option, "wait" },
	{ "umask", as_option, "umask" },
	{ "max_run_subjobs", as_option, "max-running" },
	{ "group_list", as_group, "a job runs with the groups that its owner has" },
	{ "sandbox", as_default, "HOME" },
	{ "x", as_default, "nmatchpolicy:exactnode" }, /* Moab's: nodes= are distinct nodes */
	{ NULL, as_default, NULL },
};

/* A comma starts either another attribute, or another value of the same one. */
static int
read_attributes(struct phrase whole)
{
	struct words items = pbs_split(whole.pool, whole.value);
	const char *name = NULL;

	for (size_t i = 0; i < items.count; i++) {
		char *value = items.word[i];

		if (name == NULL || strchr(value, '=') != NULL)
			name = strsep(&value, "=:");
		if (empty(value))
			return error_set(whole.e, "%s: %s needs a value", whole.origin, name);
		if (phrase_translate(
			    pbs_part(whole, name, value), meaning_find(attributes, name)) == -1)
			return -1;
	}
	return 0;
}

/* [[[[CC]YY]MM]DD]hhmm[.SS]: a time that has passed is taken for the next one like it. */
static int
as_start_time(struct phrase *p)
{
	const char *text = p->value;
	size_t digits = strspn(text, DIGITS);
	time_t now = time(NULL), when;
	struct tm fields, checked;
	int *steps[] = { &fields.tm_mday, &fields.tm_mon, &fields.tm_year };
	char whole[32];
	const char *end = NULL;

	strftime(whole, sizeof whole, "%Y%m%d%H%M", localtime_r(&now, &fields));
	if (digits >= 4 && digits <= 12 && digits % 2 == 0 && strlen(text) <= digits + 3) {
		memcpy(whole + 12 - digits, text, strlen(text) + 1);
		fields.tm_sec = 0;
		end = strptime(whole,
			text[digits] != '\0' ? "%4Y%2m%2d%2H%2M.%S" : "%4Y%2m%2d%2H%2M", &fields);
	}
	if (end == NULL || *end != '\0')
		return error_set(
			p->e, "'%s' is not a time of the form [[[[CC]YY]MM]DD]hhmm[.SS]", text);
	fields.tm_isdst = -1;
	checked = fields;
	if ((when = mktime(&checked)) < now && digits <= 8) {
		++*steps[digits / 2 - 2];
		checked = fields;
		when = mktime(&checked);
	}
	if (checked.tm_mday != fields.tm_mday && digits > 4)
		return error_set(p->e, "'%s' names a day that the month lacks", text);
	return phrase_set(p, "begin", time_text(when * SECOND).text);
}

/* The meaning's option is the name of the note. */
static int
as_note(struct phrase *p)
{
	description_note(p->job, p->option, p->value);
	return 0;
}

/* The note has PBS's own letters. Torque's p is for no mail at all. */
static int
as_mail_points(struct phrase *p)
{
	char points[sizeof "abefj"] = "";

	if (!made_of(p->value, "abefjnp,") || made_of(p->value, ","))
		return error_set(p->e, "'%s' is not n, or some of a, b, e and j", p->value);
	for (const char *letter = "abefj"; *letter != '\0'; letter++)
		if (strchr(p->value, *letter) != NULL)
			points[strlen(points)] = *letter;
	p->value = strpbrk(p->value, "np") != NULL ? "n" : points;
	return as_note(p);
}

static int
as_join(struct phrase *p)
{
	if (!list_has("oe,eo,n", p->value))
		return error_set(p->e, "'%s' is not oe, eo or n", p->value);
	return as_note(p);
}

static int
as_keep(struct phrase *p)
{
	if (!made_of(p->value, "oedn"))
		return error_set(p->e, "'%s' is not n, or some of o, e and d", p->value);
	return as_note(p);
}

static int
as_checkpoint(struct phrase *p)
{
	return list_has("n,u,none", p->value) ? 0
					      : phrase_unmet(p, "checkpoint", "creel takes none");
}

static int
as_script_arguments(struct phrase *p)
{
	struct words *arguments = &p->job->body.arguments;
	bool from_command_line = p->job->source > 0 && arguments->count > 0;

	return from_command_line ? 0 : words_unquote(arguments, p->pool, p->value, false, p->e);
}

static const char *
without_host(const struct phrase *p)
{
	return pool_strndup(p->pool, p->value, strcspn(p->value, "@"));
}

/* QUEUE, QUEUE@SERVER or @SERVER */
static int
as_destination(struct phrase *p)
{
	return *p->value == '@' ? 0 : phrase_set(p, "queue", without_host(p));
}

static int
as_shell(struct phrase *p)
{
	p->value = without_host(p);
	return as_note(p);
}

static int
as_owner(struct phrase *p)
{
	uint32_t uid;

	if (user_parse(without_host(p), &uid, p->e) == 0 && uid == getuid())
		return 0;
	return error_set(p->e, "a job runs as the user who submits it, not as %s", without_host(p));
}

static int
as_variables(struct phrase *p)
{
	p->words = pbs_split(p->pool, p->value);
	return as_each(p);
}

static int
as_whole_environment(struct phrase *p)
{
	p->job->export_all = true;
	return 0;
}

static int
as_mistake(struct phrase *p)
{
	return error_set(p->e, "%s", p->option);
}

static const struct meaning letters[] = {
	{ "a", as_start_time, NULL },
	{ "A", as_option, "account" },
	{ "c", as_checkpoint, NULL },
	{ "C,I,z", as_mistake, "this belongs on qsub's command line" },
	{ "d,w", as_option, "chdir" },
	{ "e", as_pbs_stream, "error" },
	{ "f", as_nothing, NULL }, /* stay in the foreground, as qsub always does */
	{ "F", as_script_arguments, NULL },
	{ "h", as_option, "hold" },
	{ "j", as_join, "join" },
	{ "J,t", as_option, "array" },
	{ "k", as_keep, "keep" },
	{ "l", as_nothing, NULL }, /* pbs_resources takes these all together */
	{ "m", as_mail_points, "mail" },
	{ "M", as_option, "mail-to" },
	{ "n", as_option, "exclusive" },
	{ "N", as_option, "name" },
	{ "o", as_pbs_stream, "output" },
	{ "p", as_option, "priority" },
	{ "P", as_option, "project" },
	{ "q", as_destination, NULL },
	{ "r", as_option, "rerun" },
	{ "S", as_shell, "shell" },
	{ "u", as_owner, NULL },
	{ "v", as_variables, "env" },
	{ "V", as_whole_environment, NULL },
	{ NULL, as_mistake, "creel does not have this option" },
};

static bool
is_flag(const char *name)
{
	const char *letter = strchr(PBS_LETTERS, *name);

	return strlen(name) == 1 && letter != NULL && letter[1] != ':';
}

static int
read_option(struct phrase p)
{
	if (strlen(p.name) != 1 || *p.name == ':' || strchr(PBS_LETTERS, *p.name) == NULL)
		return error_set(p.e, "%s: qsub has no such option", p.origin);
	if (p.value == NULL && !is_flag(p.name))
		return error_set(p.e, "%s: a value is missing", p.origin);
	p.value = p.value ?: "true";
	return *p.name == 'W' ? read_attributes(p)
			      : phrase_translate(p, meaning_find(letters, p.name));
}

static int
apply_pbs(struct description *job, const struct directives *list, struct error *e)
{
	description_note(job, "dialect", "pbs");
	for (size_t i = 0; i < list->count; i++)
		if (read_option(directive_phrase(job, &list->item[i], NULL, e)) == -1)
			return -1;
	return pbs_resources(job, list, e);
}

const struct syntax pbs_syntax = { "#PBS", is_flag, true, apply_pbs };
