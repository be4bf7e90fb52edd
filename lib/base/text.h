/* Strings: comparing, splitting, and making users' text safe to show. */
#ifndef CREEL_BASE_TEXT_H
#define CREEL_BASE_TEXT_H

#include <stdbool.h>
#include <string.h>

#include "base/buf.h"

/* Windows editors start a UTF-8 file with this. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define DIGITS "0123456789"

static inline bool
same(const char *a, const char *b)
{
	return strcmp(a, b) == 0;
}

static inline bool
empty(const char *text)
{
	return text == NULL || *text == '\0';
}

/* Whether the text has some of these characters, and no others. */
static inline bool
made_of(const char *text, const char *characters)
{
	return *text != '\0' && text[strspn(text, characters)] == '\0';
}

/* The ending of a noun for so many. */
static inline const char *
plural(int64_t count)
{
	return count == 1 ? "" : "s";
}

/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* Whether a comma-separated list holds this item. */
bool list_has(const char *list, const char *item);
/* Copies: without these characters at either end, and in lower case. */
char *text_trimmed(struct pool *pool, const char *text, const char *characters);
char *text_lower(struct pool *pool, const char *text);
/* Whether it starts with the byte order mark of UTF-16. */
bool text_is_wide(const char *text);
/* A file's bytes as one string, past any byte order mark. NULL if it holds a NUL. */
char *text_of_file(const struct buf *bytes, const char *file, struct error *e);
/* What to split a file's text at: LF, or CR if it has no LF. */
const char *text_line_end(const char *text);

/* A list of strings that belong to someone else, NULL-terminated like argv. Starts as { 0 }. */
struct words {
	char **word;
	size_t count;
};

void words_add(struct words *words, struct pool *pool, const char *word);
#define words_printf(words, pool, ...) words_add(words, pool, pool_printf(pool, __VA_ARGS__))
void words_append(struct words *words, struct pool *pool, struct words more);
bool words_has(const struct words *words, const char *word);
/* The non-empty runs of text between any of the separators. NULL has none. */
struct words words_split(struct pool *pool, const char *text, const char *separators);
char *words_join(struct pool *pool, const struct words *words, char separator);

/* Adds text with each control character, and each byte that is not UTF-8, as \xNN. */
void text_printable(struct buf *out, const char *text);
/* Adds text as one word for a POSIX shell, quoted only if need be. */
void text_shell_word(struct buf *out, const char *text);
/* Adds text for an XML element or attribute. */
void text_xml(struct buf *out, const char *text);
/* Adds a line of "label: value", with the value from that column on; none if it is empty. */
void text_labelled(struct buf *out, int column, const char *label, const char *value);

/* For "did you mean": the closest of the choices, or NULL if none is close. */
const char *text_nearest(const char *typed, const char *const *choices, size_t count);
/* Its index, in any letter case; or -1, and a message with the nearest or all of the choices. */
int choice_parse(const char *noun, const char *typed, const char *const *choices, size_t count,
	struct error *e);

#endif
