#include "site/override.h"
#include "base/hostlist.h"
#include "site/value.h"

static struct words
all_keys(const struct state *state, struct pool *pool)
{
	struct words queues = words_split(pool, setting_text(state, "queues"), ","), keys = { 0 };

	for (const struct setting_rule *rule = setting_rules; rule->pattern != NULL; rule++) {
		const char *of_queue = text_after(rule->pattern, "queues.*.");

		if (strchr(rule->pattern, '*') == NULL)
			words_add(&keys, pool, rule->pattern);
		for (size_t i = 0; of_queue != NULL && i < queues.count; i++)
			words_printf(&keys, pool, "queues.%s.%s", queues.word[i], of_queue);
		for (uint32_t i = 0; of_queue == NULL && i < state_setting_count(state); i++) {
			const char *key = state_text(state, state_setting(state, i)->key);

			if (setting_rule(key) == rule && !same(key, rule->pattern) &&
				setting_text(state, key) != NULL)
				words_add(&keys, pool, pool_strdup(pool, key));
		}
	}
	return keys;
}

static struct words
section_keys(const struct state *state, const char *section, struct pool *pool)
{
	struct words all = all_keys(state, pool), keys = { 0 };

	for (size_t i = 0; i < all.count; i++) {
		const char *rest = section != NULL ? text_after(all.word[i], section) : "";

		if (rest != NULL && (*rest == '.' || *rest == '\0'))
			words_add(&keys, pool, all.word[i]);
	}
	return keys;
}

/* The key that was meant, or NULL. */
static const char *
resolve(const struct state *state, const char *typed, struct pool *pool, struct error *e)
{
	struct words keys = all_keys(state, pool), spellings = keys;
	const char *meant = NULL;

	if (name_valid(text_after(typed, "launchers.") ?: ""))
		return typed;
	for (size_t i = 0; i < keys.count; i++) {
		const char *key = keys.word[i], *dot = strchr(key, '.');

		if (same(key, typed) || (dot != NULL && same(dot + 1, typed)))
			return key;
		if (dot == NULL)
			continue;
		words_add(&spellings, pool, dot + 1);
		if (meant == NULL && same(strrchr(key, '.') + 1, typed))
			meant = key;
	}
	meant = meant ?: text_nearest(typed, (const char *const *)spellings.word, spellings.count);
	if (same(typed, "nodes") || text_after(typed, "nodes.") != NULL)
		error_write(e, "",
			"nodes are no setting: cluster.yaml declares them, and creel-nodes lists them");
	else if (meant != NULL)
		error_write(e, "", "no setting '%s'; did you mean '%s'?", typed, meant);
	else
		error_write(e, "", "no setting '%s'; 'creel-conf get' lists them", typed);
	return NULL;
}

int
settings_select(const struct state *state, const char *typed, struct words *keys, struct pool *pool,
	struct error *e)
{
	*keys = section_keys(state, typed, pool);
	if (keys->count == 0 && (typed = resolve(state, typed, pool, e)) == NULL)
		return -1;
	if (typed == NULL || setting_rule(typed) == NULL)
		return 0;
	*keys = (struct words){ 0 };
	words_add(keys, pool, typed);
	return 1;
}

static int
record_value(struct spool *spool, const char *key, const char *text, struct error *e)
{
	const struct setting_rule *rule = setting_rule(key);
	struct record set = { .type = RECORD_SET, .key = key };
	struct buf value = { 0 };
	struct verdict verdict;
	int rc = text != NULL ? value_parse(&value, rule, text, e) : 0;

	set.value = value.data;
	if (rc == 0 && text != NULL && value.length == 0)
		rc = error_set(e, "the value is empty; to go back to cluster.yaml's, use unset");
	if (rc == 0)
		rc = spool_append(spool, &set, 1, &verdict, e);
	if (rc == 0 && verdict.ruling == FORBIDDEN)
		rc = error_set(e, "only %s may set this; 'creel-conf get roles' names them",
			rule->setter == ROLE_OPERATOR ? "operators and managers" : "managers");
	else if (rc == 0 && verdict.ruling != ACCEPTED)
		rc = error_set(e, "%s", verdict.why);
	buf_free(&value);
	return rc;
}

int
setting_override(struct spool *spool, const char *typed, const char *text, struct error *e)
{
	const char *key = resolve(&spool->state, typed, &spool->conf.pool, e);

	if (key == NULL)
		return -1;
	return record_value(spool, key, text, e) == -1 ? error_wrap(e, "%s", key) : 0;
}
