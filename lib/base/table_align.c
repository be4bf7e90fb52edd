#include "base/table_align.h"

enum { GAP = 2, FOLD_WIDTH_MIN = 8, PROSE_WIDTH_MIN = 20 };

/* Returns their width. A last column that would be left too narrow to read goes beneath the row. */
static size_t
columns_choose(struct table *table)
{
	struct column *last = table->columns;
	size_t width = 0, least = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		struct column *column = &table->columns[i];

		if (!(column->shown = !table->thins || table->row_count == 0 || column->used))
			continue;
		last = column;
		width += column->width + GAP;
		least +=
			(column->rigid ? column->width : MIN(column->width, PROSE_WIDTH_MIN)) + GAP;
	}
	table->beneath = NULL;
	if (!table->thins || last->rigid || least <= table->terminal.columns + GAP ||
		table->terminal.columns < 2 * PROSE_WIDTH_MIN)
		return width;
	table->beneath = last;
	last->shown = false;
	return width - last->width - GAP;
}

/* Narrows the widest columns of text until the table fits, if that can be done. */
static void
fit_to_screen(struct table *table)
{
	size_t width = columns_choose(table);

	for (; !table->endless && width > table->terminal.columns + GAP; width--) {
		struct column *widest = NULL;

		for (size_t i = 0; i < table->column_count; i++) {
			struct column *column = &table->columns[i];

			if (column->shown && !column->rigid && column->width > FOLD_WIDTH_MIN &&
				(widest == NULL || column->width > widest->width))
				widest = column;
		}
		if (widest == NULL)
			break;
		widest->width--;
	}
	/* A steady table must not wrap, so it loses the columns that are still off the screen. */
	for (size_t i = table->column_count - 1;
		table->steady && i > 0 && width > table->terminal.columns + GAP; i--) {
		table->columns[i].shown = false;
		width -= table->columns[i].width + GAP;
	}
}

/* Takes a line off the front of a cell: up to a blank or comma, if not all of it fits. */
static struct cell
line_take(struct table *table, struct cell *cell, size_t width)
{
	struct cell line = *cell;
	size_t length, end;

	*cell = (struct cell){ "", 0, line.colour };
	if (line.width <= width)
		return line;
	end = length = terminal_fit(line.text, width - table->steady);
	while (!table->steady && end > 0 && line.text[end] != ' ' && line.text[end - 1] != ',')
		end--;
	length = end > 0 ? end : length;
	if (!table->steady) {
		cell->text = line.text + length + (line.text[length] == ' ');
		cell->width = terminal_width(cell->text);
	}
	line.text = pool_printf(
		&table->pool, "%.*s%s", (int)length, line.text, table->steady ? ">" : "");
	line.width = terminal_width(line.text);
	return line;
}

/* Writes a line of a row. Returns whether its cells have more. */
static bool
align_line(struct table *table, struct cell *cells)
{
	bool more = false;
	int blanks = 0;

	for (size_t i = 0; i < table->column_count; i++) {
		const struct column *column = &table->columns[i];
		struct cell line;
		int padding;

		if (!column->shown)
			continue;
		line = line_take(table, &cells[i], column->width);
		more |= *cells[i].text != '\0';
		padding = column->width - line.width;
		blanks += column->numeric ? padding : 0;
		if (*line.text != '\0') {
			buf_printf(&table->out, "%*s", blanks, "");
			terminal_paint(&table->out, &table->terminal, line.colour, line.text);
			blanks = 0;
		}
		blanks += (column->numeric ? 0 : padding) + GAP;
	}
	buf_putc(&table->out, '\n');
	return more;
}

static void
align_row(struct table *table, struct cell *cells)
{
	struct cell *rest = table->beneath != NULL ? &cells[table->beneath - table->columns] : NULL;
	size_t room = table->terminal.columns - 2 * GAP;

	while (align_line(table, cells))
		continue;
	while (rest != NULL && *rest->text != '\0' && !same(rest->text, "-")) {
		struct cell line = line_take(table, rest, room);

		buf_printf(&table->out, "%*s", 2 * GAP, "");
		terminal_paint(&table->out, &table->terminal, line.colour, line.text);
		buf_putc(&table->out, '\n');
	}
}

void
table_align(struct table *table)
{
	fit_to_screen(table);
	for (size_t i = 0; i < table->cell_count; i += table->column_count)
		align_row(table, &table->cells[i]);
}
