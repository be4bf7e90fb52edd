#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/mem.h"

enum { POOL_BLOCK = 4000 };

struct pool_block {
	struct pool_block *next;
	alignas(max_align_t) char bytes[];
};

static void *
must(void *allocated)
{
	if (allocated == NULL)
		abort();
	return allocated;
}

void *
xcalloc(size_t count, size_t size)
{
	return must(calloc(MAX(count, 1), size));
}

void *
xreallocarray(void *items, size_t count, size_t size)
{
	return must(reallocarray(items, MAX(count, 1), size));
}

char *
xstrdup(const char *text)
{
	return must(strdup(text));
}

char *
xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	if (vasprintf(&text, format, args) == -1)
		abort();
	va_end(args);
	return text;
}

void *
array_extend(void *items, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (powerof2(count))
		items = xreallocarray(items, count * 2, size);
	memset((char *)items + count * size, 0, size);
	return items;
}

void *
pool_alloc(struct pool *pool, size_t count, size_t size)
{
	size_t need;

	if (__builtin_mul_overflow(count, size, &need))
		abort();
	need = roundup(MAX(need, 1), alignof(max_align_t));
	if (need > pool->left || pool->blocks == NULL) {
		size_t room = MAX(need, POOL_BLOCK);
		struct pool_block *block = must(malloc(sizeof *block + room));

		block->next = pool->blocks;
		*pool = (struct pool){ block, room };
	}
	pool->left -= need;
	return memset(pool->blocks->bytes + pool->left, 0, need);
}

void *
pool_extend(struct pool *pool, const void *items, size_t count, size_t size)
{
	void *larger;

	if (!powerof2(count))
		return (void *)items;
	larger = pool_alloc(pool, count * 2 + 2, size);
	return count > 0 ? memcpy(larger, items, count * size) : larger;
}

char *
pool_strndup(struct pool *pool, const char *text, size_t length)
{
	return memcpy(pool_alloc(pool, length + 1, 1), text, length);
}

char *
pool_strdup(struct pool *pool, const char *text)
{
	return pool_strndup(pool, text, strlen(text));
}

char *
pool_vprintf(struct pool *pool, const char *format, va_list args)
{
	char usual[256], *text;
	va_list again;
	size_t length;

	va_copy(again, args);
	if ((length = vsnprintf(usual, sizeof usual, format, args)) > INT_MAX)
		abort();
	text = pool_alloc(pool, length + 1, 1);
	if (length < sizeof usual)
		memcpy(text, usual, length);
	else
		vsnprintf(text, length + 1, format, again);
	va_end(again);
	return text;
}

char *
pool_printf(struct pool *pool, const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = pool_vprintf(pool, format, args);
	va_end(args);
	return text;
}

void
pool_free(struct pool *pool)
{
	for (struct pool_block *block = pool->blocks, *next; block != NULL; block = next) {
		next = block->next;
		free(block);
	}
	*pool = (struct pool){ 0 };
}
