#include <ctype.h>
#include <unictype.h>
#include <unistr.h>

#include "base/text.h"

enum { NEAREST_LENGTH_MAX = 80 };

/* Most calls fail at the first byte, so this does not measure the prefix first. */
const char *
text_after(const char *text, const char *prefix)
{
	while (*prefix != '\0')
		if (*text++ != *prefix++)
			return NULL;
	return text;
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

char *
text_trimmed(struct pool *pool, const char *text, const char *characters)
{
	size_t length = strlen(text += strspn(text, characters));

	while (length > 0 && strchr(characters, text[length - 1]) != NULL)
		length--;
	return pool_strndup(pool, text, length);
}

char *
text_lower(struct pool *pool, const char *text)
{
	char *lower = pool_strdup(pool, text);

	for (char *at = lower; *at != '\0'; at++)
		*at = tolower((unsigned char)*at);
	return lower;
}

bool
text_is_wide(const char *text)
{
	return text_after(text, "\xff\xfe") != NULL || text_after(text, "\xfe\xff") != NULL;
}

char *
text_of_file(const struct buf *bytes, const char *file, struct error *e)
{
	const char *text = buf_text(bytes);

	if (strlen(text) == bytes->length)
		return (char *)(text_after(text, BYTE_ORDER_MARK) ?: text);
	error_write(e, "", "%s holds NUL bytes: save it as UTF-8, not UTF-16", file);
	return NULL;
}

const char *
text_line_end(const char *text)
{
	return strchr(text, '\n') != NULL ? "\n" : "\r";
}

void
words_add(struct words *words, struct pool *pool, const char *word)
{
	words->word = pool_extend(pool, words->word, words->count, sizeof *words->word);
	words->word[words->count++] = (char *)word;
}

void
words_append(struct words *words, struct pool *pool, struct words more)
{
	for (size_t i = 0; i < more.count; i++)
		words_add(words, pool, more.word[i]);
}

bool
words_has(const struct words *words, const char *word)
{
	for (size_t i = 0; i < words->count; i++)
		if (same(words->word[i], word))
			return true;
	return false;
}

struct words
words_split(struct pool *pool, const char *text, const char *separators)
{
	struct words words = { pool_alloc(pool, 1, sizeof *words.word), 0 };
	char *rest = pool_strdup(pool, text ?: ""), *word;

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
printable_length(const uint8_t *at)
{
	ucs4_t code;
	int length;

	if (*at < 0x80)
		return *at >= ' ' && *at < 0x7f;
	/* A change of direction rearranges what is around it. */
	if ((length = u8_strmbtouc(&code, at)) == -1 || uc_is_cntrl(code) ||
		uc_is_property_bidi_control(code) || uc_is_property_not_a_character(code))
		return 0;
	return length;
}

void
text_printable(struct buf *out, const char *text)
{
	const uint8_t *at = (const uint8_t *)text;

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

void
text_xml(struct buf *out, const char *text)
{
	for (; *text != '\0'; text++)
		if (strchr("<>&\"", *text) != NULL)
			buf_printf(out, "&#%d;", *text);
		else
			buf_putc(out, *text);
}

void
text_labelled(struct buf *out, int column, const char *label, const char *value)
{
	if (empty(value))
		return;
	buf_printf(out, "%s:%*s", label, MAX(column - (int)strlen(label) - 1, 1), "");
	text_printable(out, value);
	buf_putc(out, '\n');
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

int
choice_parse(const char *noun, const char *typed, const char *const *choices, size_t count,
	struct error *e)
{
	struct buf list = { 0 };
	const char *nearest;

	for (size_t i = 0; i < count; i++)
		if (strcasecmp(typed, choices[i]) == 0)
			return i;
	if ((nearest = text_nearest(typed, choices, count)) != NULL)
		return error_set(
			e, "there is no %s '%s': did you mean '%s'?", noun, typed, nearest);
	for (size_t i = 0; i < count; i++)
		buf_join(&list, ' ', choices[i]);
	error_write(e, buf_text(&list), "there is no %s '%s'; choose from", noun, typed);
	buf_free(&list);
	return -1;
}
