#include "pbs/condition.h"
#include "pbs/job.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

struct condition {
	const char *attribute, *value;
	unsigned outcomes; /* for which it holds */
};

static const struct {
	const char *name;
	unsigned outcomes;
} relations[] = {
	{ "=", EQUAL },
	{ ".eq.", EQUAL },
	{ ".ne.", LESS | GREATER },
	{ ".lt.", LESS },
	{ ".le.", LESS | EQUAL },
	{ ".gt.", GREATER },
	{ ".ge.", GREATER | EQUAL },
};

int
conditions_add(struct conditions *conditions, const char *prefix, const char *text, struct error *e)
{
	int length = strcspn(text, ".=");

	for (size_t i = 0; i < COUNT(relations); i++) {
		const char *value = text_after(text + length, relations[i].name);

		if (!empty(value)) {
			*PUSH(conditions->list, conditions->count) = (struct condition){
				pool_printf(&conditions->pool, "%s%.*s", prefix, length, text),
				value, relations[i].outcomes
			};
			return 0;
		}
	}
	return error_set(
		e, "'%s' compares nothing: use .eq., .ne., .lt., .le., .gt. or .ge.", text);
}

void
conditions_add_equal(struct conditions *conditions, const char *attribute, const char *value)
{
	*PUSH(conditions->list, conditions->count) = (struct condition){ attribute, value, EQUAL };
}

/* A number, a size in bytes, or a time in seconds. */
static bool
amount_of(const char *text, int64_t *amount)
{
	struct error ignored;
	uint64_t bytes;

	if (number_parse(text, -INT64_MAX, INT64_MAX, amount, &ignored) == 0)
		return true;
	if (size_parse(text, &bytes, &ignored) == 0) {
		*amount = bytes;
		return true;
	}
	if (duration_parse(text, amount, &ignored) == -1)
		return false;
	*amount /= SECOND;
	return true;
}

static bool
condition_holds(const struct condition *condition, const struct attributes *attributes)
{
	const struct attribute *attribute = attribute_find(attributes, condition->attribute);
	int64_t has, wanted;
	int order;

	if (attribute == NULL)
		return false;
	if (attribute->kind == ATTRIBUTE_PLAIN && amount_of(attribute->value, &has) &&
		amount_of(condition->value, &wanted))
		order = (has > wanted) - (has < wanted);
	else
		order = strcmp(attribute->value, condition->value);
	return condition->outcomes & (order < 0 ? LESS : order == 0 ? EQUAL : GREATER);
}

void
conditions_filter(const struct conditions *conditions, const struct spool *spool, struct ids *ids)
{
	struct pbs_view view = { .spool = spool, .now = clock_now() };
	struct attributes attributes = { 0 };
	struct target target;
	struct error unknown;
	size_t kept = 0;

	for (size_t i = 0; i < ids->count; i++) {
		bool all = true;

		if (conditions->count > 0 &&
			target_find(&spool->state, ids->id[i], &target, &unknown) == 0)
			pbs_job_wishes(&attributes, &view, &target);
		for (size_t j = 0; j < conditions->count; j++)
			all &= condition_holds(&conditions->list[j], &attributes);
		if (all)
			ids->id[kept++] = ids->id[i];
		attributes_free(&attributes);
	}
	ids->count = kept;
}

void
conditions_free(struct conditions *conditions)
{
	free(conditions->list);
	pool_free(&conditions->pool);
}
