#include "pbs/condition.h"
#include "base/units.h"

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
condition_parse(struct condition *condition, struct pool *pool, const char *prefix,
	const char *text, struct error *e)
{
	int length = strcspn(text, ".=");

	for (size_t i = 0; i < COUNT(relations); i++) {
		const char *value = text_after(text + length, relations[i].name);

		if (!empty(value)) {
			*condition = (struct condition){ pool_printf(pool, "%s%.*s", prefix, length,
								 text),
				value, relations[i].outcomes };
			return 0;
		}
	}
	return error_set(
		e, "'%s' compares nothing: use .eq., .ne., .lt., .le., .gt. or .ge.", text);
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

bool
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
