#include <grp.h>

#include "base/people.h"
#include "describe/phrase.h"

const struct meaning *
meaning_find(const struct meaning *table, const char *name)
{
	while (table->names != NULL && !list_has(table->names, name))
		table++;
	return table;
}

int
phrase_translate(struct phrase p, const struct meaning *meaning)
{
	p.option = meaning->option;
	return meaning->translate(&p) == -1 ? error_wrap(p.e, "%s", p.origin) : 0;
}

int
phrase_set(const struct phrase *p, const char *option, const char *value)
{
	if (p->file != NULL && description_given(p->job, option) &&
		!description_settled(p->job, option) && !description_adds_up(option))
		return error_set(p->e, "the file has already set --%s", option);
	return description_set(p->job, option, value, p->e);
}

int
phrase_unmet(const struct phrase *p, const char *name, const char *why)
{
	struct description *job = p->job;
	bool part = !same(name, p->name);

	/* More names than a message holds would only make this slow. */
	if (list_has(job->ignored, name) || job->unmet.count == 100 || words_has(&job->unmet, name))
		return 0;
	words_add(&job->unmet, p->pool, name);
	if (job->complaint == NULL)
		job->complaint = pool_printf(
			p->pool, "%s%s%s: %s", p->origin, part ? " " : "", part ? name : "", why);
	return 0;
}

int
as_option(struct phrase *p)
{
	return phrase_set(p, p->option, p->value);
}

static int
with_unit(const struct phrase *p, const char *unit)
{
	return phrase_setf(
		p, p->option, "%s%s", p->value, made_of(p->value, DIGITS ".") ? unit : "");
}

int
as_seconds(struct phrase *p)
{
	return with_unit(p, "s");
}

int
as_minutes(struct phrase *p)
{
	return with_unit(p, "m");
}

int
as_bytes(struct phrase *p)
{
	return with_unit(p, "b");
}

int
as_megabytes(struct phrase *p)
{
	return with_unit(p, "mb");
}

int
as_each(struct phrase *p)
{
	for (size_t i = 0; i < p->words.count; i++)
		if (phrase_set(p, p->option, p->words.word[i]) == -1)
			return -1;
	return 0;
}

int
as_nothing(struct phrase *p)
{
	(void)p;
	return 0;
}

int
as_unmet(struct phrase *p)
{
	return phrase_unmet(p, p->name, p->option);
}

int
as_user(struct phrase *p)
{
	uint32_t uid;

	return user_parse(p->value, &uid, p->e) == 0 && uid == getuid() ? 0 : as_unmet(p);
}

int
as_group(struct phrase *p)
{
	const struct group *group = getgrnam(p->value);

	return group != NULL && group->gr_gid == getgid() ? 0 : as_unmet(p);
}
