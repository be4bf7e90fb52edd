#include "spool/output.h"

char *
output_expand(struct pool *pool, const char *pattern, uint32_t job, uint32_t task, const char *name)
{
	struct buf path = { 0 };

	for (const char *at = pattern; *at != '\0'; at++) {
		if (at[0] != '%' || at[1] == '\0' || strchr("jax%", at[1]) == NULL)
			buf_putc(&path, *at);
		else if (*++at == '%')
			buf_putc(&path, '%');
		else if (*at != 'x')
			buf_number(&path, *at == 'j' ? job : task);
		else
			for (const char *letter = name; *letter != '\0'; letter++)
				buf_putc(&path, *letter == '/' ? '_' : *letter);
	}
	return buf_keep(&path, pool);
}

char *
output_path(struct pool *pool, const struct state *state, const struct job *job, uint32_t task,
	const struct body *body, bool error_stream)
{
	const char *pattern = error_stream && body->error != NULL ? body->error : body->output;
	char *path;

	if (pattern == NULL)
		pattern = job->array ? "creel-%j.%a.out" : "creel-%j.out";
	path = output_expand(pool, pattern, job->id, task, state_text(state, job->name));
	return *path == '/' ? path : pool_printf(pool, "%s/%s", body->directory, path);
}
