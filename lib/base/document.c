#include "base/document.h"

struct item *
item_new(struct pool *pool, enum item_kind kind, const char *file, unsigned line, unsigned column)
{
	struct item *item = pool_alloc(pool, 1, sizeof *item);

	*item = (struct item){ kind, "", .file = file, .line = line, .column = column };
	return item;
}

void
item_add(struct pool *pool, struct item *to, const struct item *key, const struct item *value)
{
	struct entry *entries = pool_extend(pool, to->entries, to->count, sizeof *entries);

	entries[to->count++] = (struct entry){ key, value };
	to->entries = entries;
}

void
item_locate(const struct item *item, struct error *e)
{
	error_write(e, e->text, "%s:%u:%u", item->file, item->line, item->column);
}

const struct item *
item_find(const struct item *map, const char *key)
{
	for (size_t i = 0; map != NULL && map->kind == ITEM_MAP && i < map->count; i++)
		if (same(map->entries[i].key->text, key))
			return map->entries[i].value;
	return NULL;
}

int
item_expect(const struct item *item, enum item_kind kind, const char *what, struct error *e)
{
	static const char *const names[] = { [ITEM_NOTHING] = "nothing",
		[ITEM_TEXT] = "one value",
		[ITEM_LIST] = "a list",
		[ITEM_MAP] = "'key: value' pairs" };

	if (item->kind == kind || (item->kind == ITEM_NOTHING && kind != ITEM_TEXT))
		return 0;
	if (item->kind == ITEM_TEXT)
		return item_error(
			item, e, "%s takes %s, not '%.60s'", what, names[kind], item->text);
	return item_error(item, e, "%s takes %s, not %s", what, names[kind], names[item->kind]);
}

int
item_words(const struct item *item, const char *what, struct words *words, struct pool *pool,
	struct error *e)
{
	if (item->kind == ITEM_TEXT)
		words_add(words, pool, item->text);
	else if (item_expect(item, ITEM_LIST, what, e) == -1)
		return -1;
	for (size_t i = 0; i < item->count; i++) {
		if (item_expect(item->entries[i].value, ITEM_TEXT, "each item of the list", e) ==
			-1)
			return -1;
		words_add(words, pool, item->entries[i].value->text);
	}
	return 0;
}
