/*
 * Memory. Running out of it aborts: every process must survive being killed at
 * any moment anyway, so one more way to die needs no path of its own.
 */
#ifndef CREEL_BASE_MEM_H
#define CREEL_BASE_MEM_H

#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/param.h> /* MIN and MAX */

#include "base/error.h"

#define COUNT(array) (sizeof(array) / sizeof(array)[0])
#define NEVER_NULL __attribute__((returns_nonnull))

void *xcalloc(size_t count, size_t size) NEVER_NULL;
void *xreallocarray(void *items, size_t count, size_t size) NEVER_NULL;
char *xstrdup(const char *text) NEVER_NULL;
char *xasprintf(const char *format, ...) PRINTF_LIKE(1) NEVER_NULL;

/* Adds a zeroed item to an array that only PUSH allocates, and points to it. */
#define PUSH(items, count) \
	((items) = array_extend(items, count, sizeof *(items)), &(items)[(count)++])
void *array_extend(void *items, size_t count, size_t size) NEVER_NULL;
/* Makes room for so many items, in an array that is used again and so keeps its capacity. */
#define RESERVE(items, capacity, count) \
	((count) > (capacity) ? (void)((items) = xreallocarray(items, \
					       (capacity) = 2 * (size_t)(count), sizeof *(items))) \
			      : (void)0)

/* Owns many small allocations, to be freed together. Starts as { 0 }. */
struct pool {
	struct pool_block *blocks;
	size_t left;
};

void *pool_alloc(struct pool *pool, size_t count, size_t size) NEVER_NULL; /* zeroed */
/* For an array that only this allocates: gives it, or a copy, with two zeroed items to spare. */
void *pool_extend(struct pool *pool, const void *items, size_t count, size_t size) NEVER_NULL;
char *pool_strndup(struct pool *pool, const char *text, size_t length) NEVER_NULL;
char *pool_strdup(struct pool *pool, const char *text) NEVER_NULL;
char *pool_printf(struct pool *pool, const char *format, ...) PRINTF_LIKE(2) NEVER_NULL;
char *pool_vprintf(struct pool *pool, const char *format, va_list args) NEVER_NULL;
void pool_free(struct pool *pool);

#endif
