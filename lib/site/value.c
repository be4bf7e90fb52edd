#include <grp.h>
#include <inttypes.h>
#include <pwd.h>

#include "base/hostlist.h"
#include "base/people.h"
#include "base/units.h"
#include "site/value.h"

static int
parse_amount(struct buf *out, const struct setting_rule *rule, const char *text, struct error *e)
{
	int64_t amount = 0;
	uint64_t bytes = 0;
	bool yes = false;
	int rc;

	if (rule->kind == SETTING_BOOL) {
		rc = bool_parse(text, &yes, e);
		amount = yes;
	} else if (rule->kind == SETTING_SIZE) {
		rc = size_parse(text, &bytes, e);
		amount = bytes;
	} else if (rule->kind == SETTING_NUMBER) {
		rc = number_parse(text, rule->least, INT32_MAX, &amount, e);
	} else {
		rc = (rule->destroys ? age_parse : duration_parse)(text, &amount, e);
		if (rc == 0 && amount < rule->least)
			rc = error_set(
				e, "'%s' is less than %s", text, duration_text(rule->least).text);
	}
	buf_printf(out, "%" PRId64, amount);
	return rc;
}

/* Names become numbers here, since every host must judge a record alike for ever. */
static int
add_person(struct buf *out, const char *word, struct error *e)
{
	const char *group = *word == '@' ? word + 1 : text_after(word, "group:");
	const struct group *named_group = group != NULL ? getgrnam(group) : NULL;
	const struct passwd *named_user = group == NULL ? getpwnam(word) : NULL;
	int64_t id;

	if (named_group != NULL)
		id = named_group->gr_gid;
	else if (named_user != NULL)
		id = named_user->pw_uid;
	else if (number_parse(group != NULL ? group : word, 0, UINT32_MAX - 1, &id, e) == -1)
		return group != NULL
			? error_set(e, "there is no group '%s' on this host", group)
			: error_set(e, "there is no user '%s' on this host; a group is 'group:%s'",
				  word, word);
	buf_printf(out, "%c%" PRId64, group != NULL ? 'g' : 'u', id);
	return 0;
}

static int
parse_list(struct buf *out, const struct setting_rule *rule, const char *text, struct error *e)
{
	struct words words = { 0 };
	struct pool pool = { 0 };
	int rc = 0;

	if (rule->kind == SETTING_NODES) {
		rc = hostlist_expand(&words, &pool, text, e);
		hostlist_compress(out, &words);
		pool_free(&pool);
		return rc;
	}
	words = words_split(&pool, text, ", \t\r\n[]");
	for (size_t i = 0; rc == 0 && i < words.count; i++) {
		if (i > 0)
			buf_putc(out, ',');
		if (rule->kind == SETTING_PEOPLE)
			rc = add_person(out, words.word[i], e);
		else if ((rc = name_check(words.word[i], "member of this list", e)) == 0)
			buf_puts(out, words.word[i]);
	}
	pool_free(&pool);
	return rc;
}

int
value_parse(struct buf *out, const struct setting_rule *rule, const char *text, struct error *e)
{
	switch (rule->kind) {
	case SETTING_TEXT:
		if (rule->choices != NULL && !list_has(rule->choices, text))
			return error_set(e, "'%s' is not one of: %s", text, rule->choices);
		buf_puts(out, text);
		return 0;
	case SETTING_LIST:
	case SETTING_NODES:
	case SETTING_PEOPLE:
		return parse_list(out, rule, text, e);
	default:
		return parse_amount(out, rule, text, e);
	}
}

static void
show_people(struct buf *out, const char *people)
{
	struct people names = { 0 };

	while (*people != '\0') {
		bool user = *people++ == 'u';
		const struct group *group;
		uint64_t id;

		digits_scan(&people, &id);
		if (user)
			buf_puts(out, people_name(&names, id));
		else if ((group = getgrgid(id)) != NULL)
			buf_printf(out, "group:%s", group->gr_name);
		else
			buf_printf(out, "group:%" PRIu64, id);
		if (*people == ',')
			buf_putc(out, *people++);
	}
	people_free(&names);
}

void
value_show(struct buf *out, const struct setting_rule *rule, const char *value)
{
	int64_t amount = strtoll(value, NULL, 10);

	if (rule->kind == SETTING_PEOPLE)
		show_people(out, value);
	else if (rule->kind == SETTING_BOOL)
		buf_puts(out, amount ? "true" : "false");
	else if (rule->kind == SETTING_DURATION)
		buf_puts(out, duration_text(amount).text);
	else if (rule->kind == SETTING_SIZE)
		buf_puts(out, size_text(amount).text);
	else
		buf_puts(out, value);
}
