/* Every option of qsub but -l, as OpenPBS and Torque mean it. */
#include <grp.h>

#include "base/people.h"
#include "base/units.h"
#include "describe/notes.h"
#include "describe/pbs.h"

/* One option being applied. */
struct reading {
	struct description *job;
	const struct directive *at;
	const char *settled_notes; /* as earlier sources left them */
	struct error *e;
};

/* Options that are one of creel's under another name. */
static const struct {
	char letter;
	const char *option;
} synonyms[] = { { 'A', "account" }, { 'd', "chdir" }, { 'h', "hold" }, { 'J', "array" },
	{ 'M', "mail-to" }, { 'n', "exclusive" }, { 'N', "name" }, { 'p', "priority" },
	{ 'P', "project" }, { 'r', "rerun" }, { 't', "array" }, { 'w', "chdir" } };

static const struct {
	const char *types, *option;
} dependencies[] = {
	{ "afterok,afterokarray", "after-ok" },
	{ "afternotok,afternotokarray", "after-fail" },
	{ "afterany,afteranyarray", "after" },
	/* A job that is deleted before it has run does not meet afterany. */
	{ "after,afterstartarray,afterany,afteranyarray", "after-start" },
};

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

static int
set_note(const struct reading *r, const char *name, const char *value)
{
	if (note_get(&r->job->pool, r->settled_notes, name) == NULL)
		note_set(&r->job->pool, &r->job->spec.notes, name, value);
	return 0;
}

static int
unmet(const struct reading *r, const char *name, const char *why)
{
	directive_unmet(r->job, r->at, name, why);
	return 0;
}

static int
read_stream(const struct reading *r, const char *option, const char *suffix)
{
	const char *path;

	if (description_settled(r->job, option))
		return 0;
	if ((path = pbs_path(r->job, r->at->value, suffix, r->e)) == NULL)
		return -1;
	note_set(&r->job->pool, &r->job->spec.notes, option, path);
	return description_set(r->job, option, path, r->e);
}

static int
read_mail_points(const struct reading *r, const char *points)
{
	static const char *const events[] = { "abort", "begin", "end", "fail", "tasks", "none",
		"none" };
	static const char letters[] = "abefjnp";
	struct buf list = { 0 };

	if (!made_of(points, "abefjnp,"))
		return error_set(r->e, "'%s' is not n, or some of a, b, e and j", points);
	for (size_t i = 0; i < COUNT(events); i++)
		if (strchr(points, letters[i]) != NULL)
			buf_join(&list, ',', events[i]);
	return description_set(r->job, "mail", buf_keep(&list, &r->job->pool), r->e);
}

/* [[[[CC]YY]MM]DD]hhmm[.SS]: a time that has passed is taken for the next one like it. */
static int
read_start_time(const struct reading *r, const char *text)
{
	size_t digits = strspn(text, "0123456789");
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
			r->e, "'%s' is not a time of the form [[[[CC]YY]MM]DD]hhmm[.SS]", text);
	fields.tm_isdst = -1;
	checked = fields;
	if ((when = mktime(&checked)) < now && digits <= 8) {
		++*steps[digits / 2 - 2];
		checked = fields;
		when = mktime(&checked);
	}
	if (checked.tm_mday != fields.tm_mday && digits > 4)
		return error_set(r->e, "'%s' names a day that the month lacks", text);
	return description_set(r->job, "begin", time_text(when * SECOND).text, r->e);
}

static int
read_dependency(const struct reading *r, char *text)
{
	const char *type = strsep(&text, ":");
	struct words ids = words_split(&r->job->pool, text != NULL ? text : "", ": ");
	bool known = false;

	for (size_t i = 0; i < COUNT(dependencies); i++) {
		if (!list_has(dependencies[i].types, type))
			continue;
		known = true;
		for (size_t j = 0; j < ids.count; j++)
			if (description_set(r->job, dependencies[i].option, ids.word[j], r->e) ==
				-1)
				return -1;
	}
	if (known)
		return ids.count > 0 ? 0 : error_set(r->e, "depend=%s names no job", type);
	return error_set(r->e,
		"depend=%s is not one that creel has: "
		"use after, afterok, afternotok or afterany on the later job",
		type);
}

static int
read_group(const struct reading *r, const char *name)
{
	const struct group *group = getgrnam(name);

	if (group != NULL && group->gr_gid == getgid())
		return 0;
	return unmet(r, "group_list", "a job runs with the groups that its owner has");
}

static int
read_attribute(const struct reading *r, const char *name, char *value)
{
	if (same(name, "depend"))
		return read_dependency(r, value);
	if (same(name, "block"))
		return description_set(r->job, "wait", value, r->e);
	if (same(name, "umask"))
		return description_set(r->job, "umask", value, r->e);
	if (same(name, "max_run_subjobs"))
		return description_set(r->job, "max-running", value, r->e);
	if (same(name, "group_list"))
		return read_group(r, value);
	if (same(name, "sandbox") && strcasecmp(value, "HOME") == 0)
		return 0;
	/* Moab's way to say that nodes= means distinct nodes, which it does here. */
	if (same(name, "x") && strcasecmp(value, "nmatchpolicy:exactnode") == 0)
		return 0;
	return unmet(r, name, "creel has no such attribute");
}

/* A comma starts either another attribute, or another value of the same one. */
static int
read_attributes(const struct reading *r, const char *text)
{
	struct words items = pbs_split(&r->job->pool, text);
	const char *name = NULL;

	for (size_t i = 0; i < items.count; i++) {
		char *value = items.word[i];

		if (name == NULL || strchr(value, '=') != NULL)
			name = strsep(&value, "=:");
		if (empty(value))
			return error_set(r->e, "%s needs a value", name);
		if (read_attribute(r, name, value) == -1)
			return -1;
	}
	return 0;
}

static int
read_variables(const struct reading *r, const char *text)
{
	struct words items = pbs_split(&r->job->pool, text);

	for (size_t i = 0; i < items.count; i++)
		if (description_set(r->job, "env", items.word[i], r->e) == -1)
			return -1;
	return 0;
}

static int
read_user(const struct reading *r, const char *name)
{
	uint32_t uid;

	if (user_parse(name, &uid, r->e) == 0 && uid == getuid())
		return 0;
	return error_set(r->e, "a job runs as the user who submits it, not as %s", name);
}

static int
read_letter(const struct reading *r, char letter, const char *value)
{
	struct description *job = r->job;
	const char *local = pool_strndup(&job->pool, value, strcspn(value, "@"));

	switch (letter) {
	case 'a':
		return read_start_time(r, value);
	case 'c':
		return list_has("n,u,none", value) ? 0 : unmet(r, "checkpoint", "creel takes none");
	case 'e':
		return read_stream(r, "error", "ER");
	case 'F':
		return directive_words(&job->body.arguments, &job->pool, value, r->e);
	case 'j':
		return list_has("oe,eo,n", value)
			? set_note(r, "join", value)
			: error_set(r->e, "'%s' is not oe, eo or n", value);
	case 'k':
		return made_of(value, "oedn")
			? set_note(r, "keep", value)
			: error_set(r->e, "'%s' is not n, or some of o, e and d", value);
	case 'm':
		return read_mail_points(r, value);
	case 'o':
		return read_stream(r, "output", "OU");
	case 'q':
		return *value == '@' ? 0 : description_set(job, "queue", local, r->e);
	case 'S':
		return set_note(r, "shell", local);
	case 'u':
		return read_user(r, local);
	case 'v':
		return read_variables(r, value);
	case 'V':
		job->export_all = true;
		return 0;
	case 'W':
		return read_attributes(r, value);
	case 'f': /* stay in the foreground, as qsub always does */
	case 'l':
		return 0;
	case 'C':
	case 'I':
	case 'z':
		return error_set(r->e, "this belongs on qsub's command line");
	default:
		return error_set(r->e, "creel does not have this option");
	}
}

static bool
is_flag(const char *name)
{
	const char *letter = strchr(PBS_LETTERS, *name);

	return strlen(name) == 1 && letter != NULL && letter[1] != ':';
}

static int
read_option(const struct reading *r)
{
	const char *name = r->at->name, *value = r->at->value;

	if (strlen(name) != 1 || *name == ':' || strchr(PBS_LETTERS, *name) == NULL)
		return error_set(r->e, "qsub has no such option");
	if (value == NULL && !is_flag(name))
		return error_set(r->e, "a value is missing");
	for (size_t i = 0; i < COUNT(synonyms); i++)
		if (synonyms[i].letter == *name)
			return description_set(r->job, synonyms[i].option, value, r->e);
	return read_letter(r, *name, value != NULL ? value : "");
}

static int
apply_pbs(struct description *job, const struct directives *list, struct error *e)
{
	struct reading reading = { job, NULL, job->spec.notes, e };
	int rc = 0;

	note_set(&job->pool, &job->spec.notes, "dialect", "pbs");
	job->foreign = true;
	for (size_t i = 0; i < list->count && rc == 0; i++) {
		reading.at = &list->item[i];
		if (read_option(&reading) == -1)
			rc = error_wrap(e, "%s", directive_text(&job->pool, reading.at, NULL));
	}
	if (rc == 0)
		rc = pbs_resources(job, list, e);
	job->foreign = false;
	return rc;
}

const struct syntax pbs_syntax = { "#PBS", is_flag, true, apply_pbs };
