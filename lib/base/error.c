#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/error.h"
#include "base/text.h"

void
error_write(struct error *e, const char *tail, const char *format, ...)
{
	char head[sizeof e->text];
	struct buf whole = { 0 };
	int saved = errno;
	va_list args;

	va_start(args, format);
	vsnprintf(head, sizeof head, format, args);
	va_end(args);
	text_printable(&whole, head);
	if (*tail != '\0') {
		buf_puts(&whole, ": ");
		text_printable(&whole, tail);
	}
	snprintf(e->text, sizeof e->text, "%s", buf_text(&whole));
	buf_free(&whole);
	errno = saved;
}

const char *
error_errno(void)
{
	return strerror(errno);
}
