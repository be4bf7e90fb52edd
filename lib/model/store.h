/*
 * The state lives in a few stores: growing arrays with no pointers inside, so that
 * a snapshot can be mapped instead of parsed. A store notes which of its pages have
 * changed, so that a snapshot need write no others.
 */
#ifndef CREEL_MODEL_STORE_H
#define CREEL_MODEL_STORE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define STORE_PAGE ((size_t)4096)
/* A capacity is a whole multiple of so many pages, which any system can map. */
#define STORE_GRAIN 16

struct store {
	char *bytes; /* zero from size to capacity */
	size_t size, capacity;
	bool borrowed;     /* bytes is part of a snapshot's mapping */
	uint64_t *changed; /* a bit for each page of capacity */
};

/* Adds zeroed bytes and points to them. Other pointers into the store go stale. */
void *store_extend(struct store *store, size_t length);
/* Makes bytes of the store writable. */
void *store_edit(struct store *store, const void *bytes, size_t length);
/* The first page from this one on that has changed, or SIZE_MAX. */
size_t store_next_changed(const struct store *store, size_t page);
void store_borrow(struct store *store, char *bytes, size_t size, size_t capacity);
void store_free(struct store *store);

#endif
