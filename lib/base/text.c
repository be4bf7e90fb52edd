#include <ctype.h>

#include "base/text.h"

enum { NEAREST_LENGTH_MAX = 80 };

const char *
text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool
list_has(const char *list, const char *item)
{
	for (; list != NULL; list = strchr(list, ',')) {
		const char *rest;

		list += *list == ',';
		if ((rest = text_after(list, item)) != NULL && (*rest == ',' || *rest == '\0'))
			return true;
	}
	return false;
}

void
words_add(struct words *words, struct pool *pool, const char *word)
{
	if (powerof2(words->count)) {
		char **larger = pool_alloc(pool, words->count * 2 + 2, sizeof *larger);

		if (words->count > 0)
			memcpy(larger, words->word, words->count * sizeof *larger);
		words->word = larger;
	}
	words->word[words->count++] = (char *)word;
}

struct words
words_split(struct pool *pool, const char *text, const char *separators)
{
	struct words words = { pool_alloc(pool, 1, sizeof *words.word), 0 };
	char *rest = pool_strdup(pool, text), *word;

	while ((word = strsep(&rest, separators)) != NULL)
		if (*word != '\0')
			words_add(&words, pool, word);
	return words;
}

char *
words_join(struct pool *pool, const struct words *words, char separator)
{
	struct buf text = { 0 };

	for (size_t i = 0; i < words->count; i++)
		buf_join(&text, separator, words->word[i]);
	return buf_keep(&text, pool);
}

/* The length of the printable UTF-8 character here, or 0. No locale has a say. */
static size_t
printable_length(const unsigned char *at)
{
	static const uint32_t least[] = { [2] = 0xa0, 0x800, 0x10000 };
	size_t length = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
	uint32_t code = *at & (0x7f >> length);

	if (*at < 0xc0 || *at > 0xf4)
		return *at >= ' ' && *at < 0x7f;
	for (size_t i = 1; i < length; i++) {
		if ((at[i] & 0xc0) != 0x80)
			return 0;
		code = code << 6 | (at[i] & 0x3f);
	}
	if (code < least[length] || code > 0x10ffff || (code >= 0xd800 && code <= 0xdfff) ||
		code == 0xfffe || code == 0xffff)
		return 0;
	/* Line separators and changes of direction rearrange what is around them. */
	if ((code >= 0x2028 && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069))
		return 0;
	return length;
}

void
text_printable(struct buf *out, const char *text)
{
	const unsigned char *at = (const unsigned char *)text;

	while (*at != '\0') {
		size_t run = 0, length;

		while ((length = printable_length(at + run)) > 0)
			run += length;
		buf_add(out, at, run);
		if (*(at += run) != '\0')
			buf_printf(out, "\\x%02x", *at++);
	}
}

void
text_shell_word(struct buf *out, const char *text)
{
	const char *at = text;

	while (*at != '\0' && (isalnum((unsigned char)*at) || strchr("+,-./:@_", *at) != NULL))
		at++;
	if (*at == '\0' && at != text) {
		buf_puts(out, text);
		return;
	}
	buf_putc(out, '\'');
	for (at = text; *at != '\0'; at++) {
		if (*at == '\'')
			buf_puts(out, "'\\'");
		buf_putc(out, *at);
	}
	buf_putc(out, '\'');
}

static size_t
edit_distance(const char *a, const char *b)
{
	size_t row[NEAREST_LENGTH_MAX + 1], length = strnlen(b, NEAREST_LENGTH_MAX);

	for (size_t j = 0; j <= length; j++)
		row[j] = j;
	for (; *a != '\0'; a++) {
		size_t diagonal = row[0]++;

		for (size_t j = 1; j <= length; j++) {
			size_t replaced = diagonal + (strncasecmp(a, &b[j - 1], 1) != 0);

			diagonal = row[j];
			row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
		}
	}
	return row[length];
}

const char *
text_nearest(const char *typed, const char *const *choices, size_t count)
{
	size_t length = strlen(typed), best = MIN(length, 3 + length / 8);
	const char *nearest = NULL;

	for (size_t i = 0; i < count && length <= NEAREST_LENGTH_MAX; i++) {
		size_t distance = edit_distance(typed, choices[i]);

		if (distance < best) {
			best = distance;
			nearest = choices[i];
		}
	}
	return nearest;
}
