#include <inttypes.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <unistr.h>
#include <uniwidth.h>

#include "base/terminal.h"
#include "base/text.h"

enum { PROGRESS_MARKS = 30 };

struct terminal
terminal_of(FILE *stream)
{
	const char *type = getenv("TERM");
	struct winsize size;

	if (ioctl(fileno(stream), TIOCGWINSZ, &size) == -1)
		return (struct terminal){ 0 };
	return (struct terminal){
		.present = true,
		.coloured = empty(getenv("NO_COLOR")) && (type == NULL || !same(type, "dumb")),
		.rows = size.ws_row > 0 ? size.ws_row : 24,
		.columns = size.ws_col > 0 ? size.ws_col : 80,
	};
}

void
terminal_paint(
	struct buf *out, const struct terminal *terminal, enum colour colour, const char *text)
{
	if (terminal->coloured && colour != PLAIN)
		buf_printf(out, "\033[%dm%s\033[0m", colour, text);
	else
		buf_puts(out, text);
}

size_t
terminal_width(const char *text)
{
	return u8_strwidth((const uint8_t *)text, "UTF-8");
}

size_t
terminal_fit(const char *text, size_t columns)
{
	const uint8_t *start = (const uint8_t *)text, *at = start, *next;

	for (ucs4_t code; (next = u8_next(&code, at)) != NULL; at = next) {
		size_t width = MAX(uc_width(code, "UTF-8"), 0);

		if (width > columns)
			break;
		columns -= width;
	}
	return at - start;
}

void
bar_draw(struct buf *out, uint64_t part, uint64_t whole, unsigned marks)
{
	unsigned filled = whole > 0 ? (double)MIN(part, whole) / whole * marks : 0;

	buf_putc(out, '[');
	for (unsigned i = 0; i < marks; i++)
		buf_putc(out, i < MAX(filled, part > 0) ? '#' : '.');
	buf_putc(out, ']');
}

void
progress_show(FILE *stream, uint64_t done, uint64_t total, const char *note)
{
	struct terminal terminal = terminal_of(stream);
	struct buf line = { 0 };

	if (!terminal.present)
		return;
	bar_draw(&line, done, total, MIN(PROGRESS_MARKS, terminal.columns / 3));
	buf_printf(&line, " %" PRIu64 "/%" PRIu64 " ", done, total);
	text_printable(&line, note);
	/* A line that wrapped could not be drawn over. */
	fprintf(stream, "\r%.*s\033[K", (int)terminal.columns - 1, line.data);
	fflush(stream);
	buf_free(&line);
}

void
progress_clear(FILE *stream)
{
	if (terminal_of(stream).present) {
		fputs("\r\033[K", stream);
		fflush(stream);
	}
}
