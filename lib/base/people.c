#include <pwd.h>

#include "base/people.h"
#include "base/units.h"

struct person {
	uint32_t uid;
	const char *name;
	struct person *next;
};

const char *
people_name(struct people *people, uint32_t uid)
{
	const struct passwd *entry;
	struct person *person;

	for (person = people->first; person != NULL; person = person->next)
		if (person->uid == uid)
			return person->name;
	person = pool_alloc(&people->pool, 1, sizeof *person);
	*person = (struct person){ .uid = uid, .next = people->first };
	if ((entry = getpwuid(uid)) != NULL)
		person->name = pool_strdup(&people->pool, entry->pw_name);
	else
		person->name = pool_printf(&people->pool, "%u", uid);
	people->first = person;
	return person->name;
}

void
people_free(struct people *people)
{
	pool_free(&people->pool);
	people->first = NULL;
}

int
user_parse(const char *text, uint32_t *uid, struct error *e)
{
	const struct passwd *entry = getpwnam(text);
	int64_t number = 0;

	if (entry == NULL && number_parse(text, 0, UINT32_MAX, &number, e) == -1)
		return error_set(e, "there is no user '%s'", text);
	*uid = entry != NULL ? entry->pw_uid : number;
	return 0;
}
