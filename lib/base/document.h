/* A YAML file as a tree that remembers where each part stood. libyaml does the parsing. */
#ifndef CREEL_BASE_DOCUMENT_H
#define CREEL_BASE_DOCUMENT_H

#include "base/text.h"

#define DOCUMENT_SIZE_MAX ((size_t)8 << 20)

enum item_kind { ITEM_NOTHING, ITEM_TEXT, ITEM_LIST, ITEM_MAP };

struct item {
	enum item_kind kind;
	const char *text; /* "" unless it is ITEM_TEXT */
	const struct entry *entries;
	size_t count;
	const char *file;
	unsigned line, column;
	size_t weight; /* roughly its bytes, were its aliases written out */
};

/* In a map, keys are texts and differ, and "<<" has been merged. In a list they are NULL. */
struct entry {
	const struct item *key, *value;
};

/* The tree lives in the pool. Text with nothing but comments gives ITEM_NOTHING. */
const struct item *document_parse(
	struct pool *pool, const char *file, const struct buf *text, struct error *e);

/* The value of a map's key, or NULL. */
const struct item *item_find(const struct item *map, const char *key);
/* Fails unless the item is of this kind, or is nothing and so an empty list or map. */
int item_expect(const struct item *item, enum item_kind kind, const char *what, struct error *e);
/* Adds a text, or each text of a list. */
int item_words(const struct item *item, const char *what, struct words *words, struct pool *pool,
	struct error *e);
/* Fails, with "did you mean" or else the choices. */
int item_unknown(const struct item *key, const char *const *choices, size_t count, struct error *e);

/* Like error_wrap and error_set, with the item's file, line and column in front. */
#define item_blame(item, e) error_wrap(e, "%s:%u:%u", (item)->file, (item)->line, (item)->column)
#define item_error(item, e, ...) (error_write(e, "", __VA_ARGS__), item_blame(item, e))

#endif
