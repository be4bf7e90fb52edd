/* A growing run of bytes, always followed by a NUL. Starts as { 0 }. */
#ifndef CREEL_BASE_BUF_H
#define CREEL_BASE_BUF_H

#include <stdint.h>

#include "base/mem.h"

struct buf {
	char *data; /* NULL until something is added */
	size_t length, capacity;
};

/* Makes room for so many more bytes and points to it; buf_resize takes them in. */
char *buf_reserve(struct buf *buf, size_t more) NEVER_NULL;
void buf_resize(struct buf *buf, size_t length);
void buf_drop(struct buf *buf, size_t length); /* from the front */
void buf_add(struct buf *buf, const void *bytes, size_t length);
void buf_puts(struct buf *buf, const char *text);
void buf_putc(struct buf *buf, char byte);
void buf_number(struct buf *buf, uint64_t number);
void buf_integer(struct buf *buf, int64_t number);
void buf_printf(struct buf *buf, const char *format, ...) PRINTF_LIKE(2);
/* Adds one item to a list: the separator goes between items only. */
void buf_join(struct buf *buf, char separator, const char *item);
const char *buf_text(const struct buf *buf) NEVER_NULL;
/* Moves the text into a pool and frees the buffer. */
char *buf_keep(struct buf *buf, struct pool *pool) NEVER_NULL;
void buf_free(struct buf *buf);

#endif
