#include "base/units.h"
#include "describe/notes.h"
#include "describe/options.h"

int
count_parse(const char *text, uint32_t least, uint32_t *count, struct error *e)
{
	int64_t number;

	if (number_parse(text, least, AMOUNT_MAX, &number, e) == -1)
		return -1;
	*count = number;
	return 0;
}

int
description_given(const struct description *job, const char *name)
{
	return job->set_by[option_find(name) - job_options];
}

bool
description_settled(const struct description *job, const char *name)
{
	int source = description_given(job, name);

	return source != 0 && source <= job->source;
}

bool
description_adds_up(const char *name)
{
	return list_has("env,resource,after,after-ok,after-fail,after-start", name);
}

int
description_set(struct description *job, const char *name, const char *text, struct error *e)
{
	const struct job_option *option = option_find(name);
	struct value value = { job, option->name, pool_strdup(&job->pool, text ?: "true"),
		(char *)job + option->field, e };

	if (description_settled(job, name) && !description_adds_up(option->name))
		return 0;
	job->set_by[option - job_options] = job->source + 1;
	if (option->read(&value) == 0)
		return 0;
	job->fault = FAULT_VALUE;
	return -1;
}

int
description_take(struct description *job, const char *name, const char *text, struct error *e)
{
	const struct job_option *option = option_find(name);
	const char *dashes = strlen(name) == 1 ? "-" : "--";

	if (option == NULL && option_meant(name) != NULL)
		return error_set(e, "unknown option %s%s: did you mean --%s?", dashes, name,
			option_meant(name));
	if (option == NULL)
		return error_set(
			e, "unknown option %s%s: creel-submit --help lists them", dashes, name);
	if (text == NULL && option->operand != NULL)
		return error_set(e, "--%s needs a value: %s", option->name, option->operand);
	return description_set(job, name, text, e) == -1 ? error_wrap(e, "--%s", option->name) : 0;
}

void
description_note(struct description *job, const char *name, const char *value)
{
	if (note_get(&job->pool, job->settled_notes, name) == NULL)
		note_set(&job->pool, &job->spec.notes, name, value);
}

const char *
description_noted(struct description *job, const char *name)
{
	return note_get(&job->pool, job->spec.notes, name) ?: "";
}

void
description_next_source(struct description *job)
{
	job->source++;
	job->settled_variables = job->body.environment.count;
	job->settled_notes = job->spec.notes;
}

void
description_free(struct description *job)
{
	pool_free(&job->pool);
}
