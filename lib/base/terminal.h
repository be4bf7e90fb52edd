/* What is shown only on a terminal: colours, bars and a line of progress. */
#ifndef CREEL_BASE_TERMINAL_H
#define CREEL_BASE_TERMINAL_H

#include <stdbool.h>
#include <stdio.h>

#include "base/buf.h"

/* The values are ANSI's. */
enum colour { PLAIN, BOLD, DIM, RED = 31, GREEN, YELLOW, BLUE, MAGENTA, CYAN };

/* All zero for a file or a pipe. */
struct terminal {
	bool present;
	bool coloured; /* not under NO_COLOR, nor on a dumb terminal */
	unsigned rows, columns;
};

struct terminal terminal_of(FILE *stream);
void terminal_paint(
	struct buf *out, const struct terminal *terminal, enum colour colour, const char *text);
/* How many columns printable UTF-8 takes. */
size_t terminal_width(const char *text);
/* How many of its bytes fit in so many. */
size_t terminal_fit(const char *text, size_t columns);

/* Adds "[####......]", with so many marks between the brackets. */
void bar_draw(struct buf *out, uint64_t part, uint64_t whole, unsigned marks);
/* Redraws the last line as a bar, "done/total" and a note. Both do nothing off a terminal. */
void progress_show(FILE *stream, uint64_t done, uint64_t total, const char *note);
void progress_clear(FILE *stream);

#endif
