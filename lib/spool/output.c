#include "spool/output.h"
#include "base/units.h"
#include "model/job.h"

enum { WIDTH_MAX = 20 };

/* Adds what one letter stands for. False if it stands for nothing. */
static bool
add_field(struct buf *path, char letter, int width, const struct output_name *name)
{
	if (letter == 'j' || letter == 'a')
		buf_printf(path, "%0*u", width, letter == 'j' ? name->job : name->task);
	else if (letter == 'x')
		for (const char *at = name->name; *at != '\0'; at++)
			buf_putc(path, *at == '/' ? '_' : *at);
	else if (letter == 'N' && name->node != NULL)
		buf_puts(path, name->node);
	else if (letter == '%')
		buf_putc(path, '%');
	else
		return false;
	return true;
}

static char *
expand(struct pool *pool, const char *pattern, const struct output_name *name)
{
	struct buf path = { 0 };

	for (const char *at = pattern; *at != '\0'; at++) {
		const char *letter = at + 1;
		uint64_t width = 0;

		if (*at == '%')
			digits_scan(&letter, &width);
		if (*at == '%' && add_field(&path, *letter, MIN(width, WIDTH_MAX), name))
			at = letter;
		else
			buf_putc(&path, *at);
	}
	return buf_keep(&path, pool);
}

char *
output_expand(struct pool *pool, const char *pattern, uint32_t job, uint32_t task, const char *name)
{
	return expand(pool, pattern, &(struct output_name){ job, task, .name = name });
}

char
output_unknown_letter(const char *pattern)
{
	struct output_name any = { .name = "", .node = "" };
	struct buf unused = { 0 };

	while (pattern != NULL && (pattern = strchr(pattern, '%')) != NULL) {
		pattern += 1 + strspn(pattern + 1, DIGITS);
		if (!add_field(&unused, *pattern, 0, &any))
			break;
		pattern++;
	}
	buf_free(&unused);
	return pattern != NULL ? *pattern : '\0';
}

void
output_literal(struct buf *pattern, const char *text)
{
	for (; *text != '\0'; text++)
		buf_add(pattern, *text == '%' ? "%%" : text, *text == '%' ? 2 : 1);
}

char *
output_file(struct pool *pool, const struct output_name *name, const struct body *body,
	bool error_stream)
{
	const char *pattern = error_stream && body->error != NULL ? body->error : body->output;

	if (pattern == NULL)
		pattern = name->array ? "creel-%j.%a.out" : "creel-%j.out";
	return path_from(pool, body->directory, expand(pool, pattern, name));
}

char *
output_path(struct pool *pool, const struct state *state, const struct job *job, uint32_t task,
	const struct body *body, bool error_stream)
{
	int64_t position = task_position(state, job, task);
	const struct run *run = position != -1 ? task_run(state, job, position) : NULL;
	struct output_name name = { job->id, task, job->array != 0, state_text(state, job->name),
		run != NULL ? node_name(state, run->head) : NULL };

	return output_file(pool, &name, body, error_stream);
}
