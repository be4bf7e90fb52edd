#include <string.h>

#include "base/mem.h"
#include "model/store.h"

static size_t
words_for(size_t bytes)
{
	return howmany(bytes, 64 * STORE_PAGE);
}

/* By a small part, since what is added must be cleared, and realloc seldom copies a large block. */
static void
grow(struct store *store, size_t needed)
{
	size_t old = store->capacity,
	       capacity = roundup(needed + needed / 8, STORE_GRAIN * STORE_PAGE);

	store->bytes = store->borrowed ? memcpy(xreallocarray(NULL, capacity, 1), store->bytes, old)
				       : xreallocarray(store->bytes, capacity, 1);
	store->changed = xreallocarray(store->changed, words_for(capacity), sizeof *store->changed);
	memset(store->bytes + old, 0, capacity - old);
	memset(store->changed + words_for(old), 0,
		(words_for(capacity) - words_for(old)) * sizeof *store->changed);
	store->capacity = capacity;
	store->borrowed = false;
}

void *
store_extend(struct store *store, size_t length)
{
	size_t start = store->size;

	if (start + length > store->capacity)
		grow(store, start + length);
	store->size += length;
	return store_edit(store, store->bytes + start, length);
}

void *
store_edit(struct store *store, const void *bytes, size_t length)
{
	size_t start = (const char *)bytes - store->bytes;

	for (size_t page = start / STORE_PAGE; page * STORE_PAGE < start + length; page++)
		store->changed[page / 64] |= (uint64_t)1 << page % 64;
	return store->bytes + start;
}

size_t
store_next_changed(const struct store *store, size_t page)
{
	for (; page / 64 < words_for(store->size); page += 64 - page % 64)
		if (store->changed[page / 64] >> page % 64 != 0)
			return page + __builtin_ctzll(store->changed[page / 64] >> page % 64);
	return SIZE_MAX;
}

void
store_borrow(struct store *store, char *bytes, size_t size, size_t capacity)
{
	store_free(store);
	*store = (struct store){ bytes, size, capacity, true,
		xcalloc(words_for(capacity), sizeof *store->changed) };
}

void
store_free(struct store *store)
{
	if (!store->borrowed)
		free(store->bytes);
	free(store->changed);
	*store = (struct store){ 0 };
}
