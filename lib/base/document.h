/* A file as a tree that remembers where each part stood. */
#ifndef CREEL_BASE_DOCUMENT_H
#define CREEL_BASE_DOCUMENT_H

#include "base/text.h"

#define DOCUMENT_SIZE_MAX ((size_t)8 << 20)

enum item_kind { ITEM_NOTHING, ITEM_TEXT, ITEM_LIST, ITEM_MAP };

struct item {
	enum item_kind kind;
	const char *text;        /* "" for a list or map, unless that is an element of XML */
	struct words attributes; /* of such an element: name=value, with the name in lower case */
	const struct entry *entries;
	size_t count;
	const char *file;
	unsigned line, column;
	size_t weight; /* roughly its bytes, were its aliases written out */
};

/* In a map, keys are texts. In a list they are NULL. */
struct entry {
	const struct item *key, *value;
};

/*
 * Reads YAML, with libyaml, into the pool. A map's keys differ, and "<<" has been merged.
 * Text with nothing but comments gives ITEM_NOTHING.
 */
const struct item *document_parse(
	struct pool *pool, const char *file, const struct buf *text, struct error *e);

struct item *item_new(
	struct pool *pool, enum item_kind kind, const char *file, unsigned line, unsigned column);
void item_add(struct pool *pool, struct item *to, const struct item *key, const struct item *value);
/* The value of a map's key, or NULL. The map may be NULL. */
const struct item *item_find(const struct item *map, const char *key);
/* Fails unless the item is of this kind, or is nothing and so an empty list or map. */
int item_expect(const struct item *item, enum item_kind kind, const char *what, struct error *e);
/* Adds a text, or each text of a list. */
int item_words(const struct item *item, const char *what, struct words *words, struct pool *pool,
	struct error *e);

void item_locate(const struct item *item, struct error *e);
/* Like error_wrap and error_set, with the item's file, line and column in front. */
#define item_blame(item, e) (item_locate(item, e), -1)
#define item_error(item, e, ...) (error_write(e, "", __VA_ARGS__), item_blame(item, e))

#endif
