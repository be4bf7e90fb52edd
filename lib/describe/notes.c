#include "describe/notes.h"

const char *
note_get(struct pool *pool, const char *notes, const char *name)
{
	for (const char *line = notes; !empty(line); line += *line == '\n') {
		const char *rest = text_after(line, name);

		line = strchrnul(line, '\n');
		if (rest != NULL && *rest == '=')
			return pool_strndup(pool, rest + 1, line - rest - 1);
	}
	return NULL;
}

void
note_set(struct pool *pool, const char **notes, const char *name, const char *value)
{
	struct words lines = words_split(pool, *notes != NULL ? *notes : "", "\n");
	const char *start = pool_printf(pool, "%s=", name);
	struct buf out = { 0 };

	for (size_t i = 0; i < lines.count; i++)
		if (text_after(lines.word[i], start) == NULL)
			buf_join(&out, '\n', lines.word[i]);
	buf_join(&out, '\n', start);
	text_printable(&out, value);
	*notes = buf_keep(&out, pool);
}
