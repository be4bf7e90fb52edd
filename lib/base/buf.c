#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/buf.h"

char *
buf_reserve(struct buf *buf, size_t more)
{
	if (buf->data == NULL || more >= buf->capacity - buf->length) {
		buf->capacity = MAX(buf->length + more + 64, buf->capacity * 2);
		buf->data = xreallocarray(buf->data, buf->capacity, 1);
		buf->data[buf->length] = '\0';
	}
	return buf->data + buf->length;
}

void
buf_resize(struct buf *buf, size_t length)
{
	buf->length = length;
	if (buf->data != NULL)
		buf->data[length] = '\0';
}

void
buf_drop(struct buf *buf, size_t length)
{
	if (length > 0)
		memmove(buf->data, buf->data + length, buf->length - length);
	buf_resize(buf, buf->length - length);
}

void
buf_add(struct buf *buf, const void *bytes, size_t length)
{
	char *end = buf_reserve(buf, length);

	if (length > 0)
		memcpy(end, bytes, length);
	buf_resize(buf, buf->length + length);
}

void
buf_puts(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void
buf_putc(struct buf *buf, char byte)
{
	buf_add(buf, &byte, 1);
}

/* Listings and records are mostly numbers, and this is several times faster than printf. */
void
buf_number(struct buf *buf, uint64_t number)
{
	char digits[20], *first = digits + sizeof digits;

	do
		*--first = '0' + number % 10;
	while ((number /= 10) != 0);
	buf_add(buf, first, digits + sizeof digits - first);
}

void
buf_integer(struct buf *buf, int64_t number)
{
	if (number < 0)
		buf_putc(buf, '-');
	buf_number(buf, number < 0 ? -(uint64_t)number : (uint64_t)number);
}

void
buf_printf(struct buf *buf, const char *format, ...)
{
	size_t room = 128, length;
	va_list args;

	for (;; room = length + 1) {
		va_start(args, format);
		length = vsnprintf(buf_reserve(buf, room), room, format, args);
		va_end(args);
		if (length < room)
			break;
	}
	buf_resize(buf, buf->length + length);
}

void
buf_join(struct buf *buf, char separator, const char *item)
{
	if (buf->length > 0)
		buf_putc(buf, separator);
	buf_puts(buf, item);
}

const char *
buf_text(const struct buf *buf)
{
	return buf->data != NULL ? buf->data : "";
}

char *
buf_keep(struct buf *buf, struct pool *pool)
{
	char *kept = pool_strndup(pool, buf_text(buf), buf->length);

	buf_free(buf);
	return kept;
}

void
buf_free(struct buf *buf)
{
	free(buf->data);
	*buf = (struct buf){ 0 };
}
