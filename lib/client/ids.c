#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "base/ranges.h"
#include "client/ids.h"
#include "describe/notes.h"

#define SEPARATORS ", \t\r\n"
#define INPUT_MAX (64 * MIB)
#define IDS_MAX 10000000

struct short_text
id_text(struct job_id id)
{
	struct short_text out;

	if (id.has_task)
		snprintf(out.text, sizeof out.text, "%u.%u", id.job, id.task);
	else
		snprintf(out.text, sizeof out.text, "%u", id.job);
	return out;
}

int
id_parse(const char *text, struct job_id *id, struct error *e)
{
	const char *at = text;

	if (job_id_scan(&at, id) && same(at, "." PBS_SERVER))
		return 0;
	return job_id_parse(text, id, e);
}

int
id_or_own(const char *text, struct job_id *id, struct error *e)
{
	const char *job = getenv("CREEL_JOB_ID"), *task = getenv("CREEL_TASK_ID");
	struct short_text own;

	if (text != NULL)
		return id_parse(text, id, e);
	if (empty(job))
		return error_set(e, "this is not inside a job, so name one: --help says how");
	snprintf(own.text, sizeof own.text, "%s%s%s", job, empty(task) ? "" : ".",
		empty(task) ? "" : task);
	return job_id_parse(own.text, id, e);
}

/* Reads "7[1-3,5]" or "7.1-3". */
static bool
add_task_ranges(struct ids *ids, const char *word)
{
	char *copy = xstrdup(word), *last = copy + strlen(copy) - 1;
	const char *at = copy;
	uint64_t job;
	int64_t count;
	bool valid = digits_scan(&at, &job) && job <= UINT32_MAX &&
		(*at == '.' || (*at == '[' && *last == ']'));

	if (valid) {
		if (*at++ == '[')
			*last = '\0';
		count = ranges_count(at);
		valid = count > 0 && count <= ARRAY_TASKS_MAX;
	}
	for (struct range range; valid && ranges_next(&at, &range);)
		for (uint32_t task = range.first; task <= range.last; task += range.step)
			*PUSH(ids->id, ids->count) = (struct job_id){ job, task, true };
	free(copy);
	return valid;
}

int
ids_parse(struct ids *ids, const char *text, struct error *e)
{
	struct buf word = { 0 };
	struct job_id id;
	int rc = 0;

	while (rc == 0 && *(text += strspn(text, SEPARATORS)) != '\0') {
		const char *end = text;

		while (*(end += strcspn(end, "[" SEPARATORS)) == '[')
			end = strchrnul(end, ']');
		buf_resize(&word, 0);
		buf_add(&word, text, end - text);
		if (id_parse(word.data, &id, e) == 0)
			*PUSH(ids->id, ids->count) = id;
		else if (!add_task_ranges(ids, word.data))
			rc = -1;
		if (ids->count > IDS_MAX)
			rc = error_set(e, "more than the limit of %d ids", IDS_MAX);
		text = end;
	}
	buf_free(&word);
	return rc;
}

int
ids_read_input(struct ids *ids, struct error *e)
{
	struct buf input = { 0 };
	const char *text;
	int rc = input_read("-", INPUT_MAX, &input, e);

	if (rc == -1 || (text = text_of_file(&input, input_name("-"), e)) == NULL)
		rc = -1;
	else if (ids_parse(ids, text, e) == -1)
		rc = error_wrap(e, "%s", input_name("-"));
	buf_free(&input);
	return rc;
}
