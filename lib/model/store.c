#include <string.h>

#include "base/mem.h"
#include "model/store.h"

static void
grow(struct store *store, size_t needed)
{
	size_t capacity = roundup(MAX(needed, store->capacity * 2), STORE_PAGE);
	struct store larger = { xcalloc(capacity, 1), store->size, capacity, false,
		xcalloc(capacity / STORE_PAGE, sizeof(bool)) };

	if (store->size > 0) {
		memcpy(larger.bytes, store->bytes, store->size);
		memcpy(larger.changed, store->changed, store->capacity / STORE_PAGE * sizeof(bool));
	}
	store_free(store);
	*store = larger;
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
