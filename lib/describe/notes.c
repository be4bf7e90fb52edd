#include <ctype.h>

#include "describe/notes.h"
#include "model/job.h"

enum { ADDRESS_MAX = 254 };

const char *
note_get(struct pool *pool, const char *notes, const char *name)
{
	const char *value = note_find(notes, name);

	return value != NULL ? pool_strndup(pool, value, strcspn(value, "\n")) : NULL;
}

bool
note_is(const char *notes, const char *name, const char *value)
{
	const char *rest = text_after(note_find(notes, name) ?: "", value);

	return rest != NULL && (*rest == '\n' || *rest == '\0');
}

void
note_set(struct pool *pool, const char **notes, const char *name, const char *value)
{
	struct words lines = words_split(pool, *notes, "\n");
	struct buf out = { 0 };

	for (size_t i = 0; i < lines.count; i++)
		if (note_find(lines.word[i], name) == NULL)
			buf_join(&out, '\n', lines.word[i]);
	buf_join(&out, '\n', name);
	buf_putc(&out, '=');
	text_printable(&out, value);
	*notes = buf_keep(&out, pool);
}

bool
mail_address_valid(const char *address)
{
	for (const char *at = address; *at != '\0'; at++)
		if (!isalnum((unsigned char)*at) &&
			(at == address || strchr("@.+-_=", *at) == NULL))
			return false;
	return *address != '\0' && strlen(address) <= ADDRESS_MAX;
}
