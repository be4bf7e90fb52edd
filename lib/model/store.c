#include <string.h>

#include "base/mem.h"
#include "model/store.h"

static void
grow(struct store *store, size_t needed)
{
	size_t capacity = roundup(MAX(needed, store->capacity * 2), STORE_PAGE);
	bool *changed = xcalloc(capacity / STORE_PAGE, sizeof *changed);
	char *bytes = xcalloc(capacity, 1);

	if (store->size > 0) {
		memcpy(bytes, store->bytes, store->size);
		memcpy(changed, store->changed, store->capacity / STORE_PAGE * sizeof *changed);
	}
	if (!store->borrowed)
		free(store->bytes);
	free(store->changed);
	store->bytes = bytes;
	store->changed = changed;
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
		store->changed[page] = true;
	return store->bytes + start;
}

void
store_borrow(struct store *store, char *bytes, size_t size, size_t capacity)
{
	store_free(store);
	*store = (struct store){ bytes, size, capacity, true,
		xcalloc(capacity / STORE_PAGE, sizeof(bool)) };
}

void
store_free(struct store *store)
{
	if (!store->borrowed)
		free(store->bytes);
	free(store->changed);
	*store = (struct store){ 0 };
}
