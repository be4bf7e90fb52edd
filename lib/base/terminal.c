#include <inttypes.h>
#include <locale.h>
#include <sys/ioctl.h>
#include <unistd.h>
#include <wchar.h>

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
	locale_t utf8, before;
	size_t width = 0;
	wchar_t character;

	for (; *text > 0 && *text < 0x7f; text++)
		width++;
	if (*text == '\0' || (utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)) == NULL)
		return width + strlen(text);
	before = uselocale(utf8);
	for (int length; (length = mbtowc(&character, text, MB_CUR_MAX)) > 0; text += length)
		width += abs(wcwidth(character));
	freelocale(uselocale(before));
	return width;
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
