#include <xxhash.h>

#include "pbs/condition.h"
#include "pbs/job.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

/* A prime, since some digests are round numbers. */
enum { ANSWERS_KEPT = 16381 };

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

/* Each attribute that can be tested follows from one part of a job. */
enum source { FROM_REQUEST, FROM_LIMIT, FROM_NOTES, FROM_FLAGS };

static enum source
source_of(const char *attribute)
{
	if (list_has("Account_Name,project,Resource_List.cput", attribute))
		return FROM_NOTES;
	if (same(attribute, "Resource_List.walltime"))
		return FROM_LIMIT;
	return text_after(attribute, "Resource_List.") != NULL ? FROM_REQUEST : FROM_FLAGS;
}

/* Jobs with the same digest have the same attributes from that source. */
static uint64_t
digest_of(const struct pbs_view *view, const struct target *target, enum source source)
{
	const struct state *state = &view->spool->state;
	const struct job *job = target->job;
	const struct run *run = source == FROM_REQUEST ? target->run : NULL;
	const char *text = state_text(state, source == FROM_NOTES ? job->notes : job->request);
	uint64_t seed = 0;

	if (source == FROM_LIMIT)
		return job->limit;
	if (source == FROM_FLAGS)
		return (uint64_t)job->priority << 9 | job->rerun << 8 |
			*pbs_hold_type(view, target);
	if (run != NULL)
		seed = XXH3_64bits((uint64_t[]){ run->node_count, run->cores, run->gpus, run->mem },
			4 * sizeof seed);
	return XXH3_64bits_withSeed(text, strlen(text), seed);
}

/* Spelling out a job's attributes is slow, so the answer is kept for others that are like it. */
static void
condition_filter(const struct condition *condition, const struct pbs_view *view, struct ids *ids)
{
	enum source source = source_of(condition->attribute);
	struct answer {
		uint64_t digest;
		bool known, holds;
	} *answers = xcalloc(ANSWERS_KEPT, sizeof *answers);
	struct attributes attributes = { 0 };
	struct target target;
	struct error unknown;
	size_t kept = 0;

	for (size_t i = 0; i < ids->count; i++) {
		struct answer *answer;
		uint64_t digest;

		if (target_find(&view->spool->state, ids->id[i], &target, &unknown) == -1)
			continue;
		digest = digest_of(view, &target, source);
		answer = &answers[digest % ANSWERS_KEPT];
		if (!answer->known || answer->digest != digest) {
			pbs_job_wishes(&attributes, view, &target);
			*answer = (struct answer){ digest, true,
				condition_holds(condition, &attributes) };
			attributes_free(&attributes);
		}
		if (answer->holds)
			ids->id[kept++] = ids->id[i];
	}
	ids->count = kept;
	free(answers);
}

void
conditions_filter(const struct conditions *conditions, const struct spool *spool, struct ids *ids)
{
	struct pbs_view view = { .spool = spool, .now = clock_now() };

	for (size_t i = 0; i < conditions->count; i++)
		condition_filter(&conditions->list[i], &view, ids);
}

void
conditions_free(struct conditions *conditions)
{
	free(conditions->list);
	pool_free(&conditions->pool);
}
