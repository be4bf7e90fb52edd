/* Strings: comparing, splitting, and making users' text safe to show. */
#ifndef CREEL_BASE_TEXT_H
#define CREEL_BASE_TEXT_H

#include <stdbool.h>
#include <string.h>

#include "base/buf.h"

/* Windows editors start a UTF-8 file with this. */
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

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

/* What follows the prefix, or NULL if the text does not start with it. */
const char *text_after(const char *text, const char *prefix);
/* Whether a comma-separated list holds this item. */
bool list_has(const char *list, const char *item);

/* A list of strings that belong to someone else, NULL-terminated like argv. Starts as { 0 }. */
struct words {
	char **word;
	size_t count;
};

void words_add(struct words *words, struct pool *pool, const char *word);
/* The non-empty runs of text between any of the separators. */
struct words words_split(struct pool *pool, const char *text, const char *separators);
char *words_join(struct pool *pool, const struct words *words, char separator);

/* Adds text with each control character, and each byte that is not UTF-8, as \xNN. */
void text_printable(struct buf *out, const char *text);
/* Adds text as one word for a POSIX shell, quoted only if need be. */
void text_shell_word(struct buf *out, const char *text);
/* For "did you mean": the closest of the choices, or NULL if none is close. */
const char *text_nearest(const char *typed, const char *const *choices, size_t count);

#endif
