#include <ctype.h>
#include <math.h>

#include "base/hostlist.h"
#include "base/json.h"
#include "base/table_align.h"
#include "base/units.h"

enum { FLUSH_SIZE = 32 * 1024, BAR_MARKS = 16 };

bool
table_option(struct table_options *options, int option, const char *argument)
{
	if (option == 'o')
		options->fields = argument;
	else if (option == 'H')
		options->no_header = true;
	else if (option == OPTION_JSON)
		options->json = true;
	else
		return false;
	return true;
}

static int
add_columns(struct table *table, size_t count, const char *name, struct error *e)
{
	bool all = same(name, "all");
	int first = all ? 0 : choice_parse("field", name, table->names, count, e);

	if (first == -1)
		return -1;
	for (size_t i = 0; i < (all ? count : 1); i++) {
		if (table->column_count == TABLE_COLUMNS_MAX)
			return error_set(e, "more than the limit of %d fields", TABLE_COLUMNS_MAX);
		table->columns[table->column_count++].field = first + i;
	}
	return 0;
}

static void
write_heading(struct table *table, int field, void *unused)
{
	char *name = pool_strdup(&table->pool, table->names[field]);

	(void)unused;
	for (char *at = name; table->terminal.present && *at != '\0'; at++)
		*at = toupper(*at);
	cell_coloured(table, BOLD, name);
}

int
table_open(struct table *table, FILE *stream, const char *const *names, size_t count,
	const char *default_fields, const struct table_options *options, struct error *e)
{
	const char *list = options->fields ? options->fields
		: options->json            ? "all"
					   : default_fields;
	struct words fields;

	*table = (struct table){ .stream = stream, .names = names, .json = options->json };
	if ((fields = words_split(&table->pool, list, ", ")).count == 0)
		words_add(&fields, &table->pool, list);
	for (size_t i = 0; i < fields.count; i++) {
		if (add_columns(table, count, fields.word[i], e) == -1) {
			pool_free(&table->pool);
			return -1;
		}
	}
	table->endless = options->endless;
	if (table->json)
		return 0;
	table->terminal = terminal_of(stream);
	table->steady = options->steady;
	table->thins = !options->endless && !options->steady && options->fields == NULL;
	if (!options->no_header)
		table_row(table, write_heading, NULL);
	table->row_count = 0;
	return 0;
}

bool
table_shows(const struct table *table, int field)
{
	for (size_t i = 0; i < table->column_count; i++)
		if (table->columns[i].field == field)
			return true;
	return false;
}

static void
write_out(struct table *table)
{
	fwrite(buf_text(&table->out), 1, table->out.length, table->stream);
	buf_resize(&table->out, 0);
}

static void
stream_plain(struct table *table, field_writer *writer, void *row)
{
	for (size_t i = 0; i < table->column_count; i++) {
		writer(table, table->columns[i].field, row);
		buf_putc(&table->out, i + 1 < table->column_count ? '\t' : '\n');
	}
}

static void
stream_json(struct table *table, field_writer *writer, void *row)
{
	buf_puts(&table->out, table->endless ? "{" : table->row_count > 0 ? ",\n{" : "[\n{");
	for (size_t i = 0; i < table->column_count; i++) {
		size_t start;

		buf_putc(&table->out, '"');
		buf_puts(&table->out, table->names[table->columns[i].field]);
		buf_puts(&table->out, "\":");
		start = table->out.length;
		writer(table, table->columns[i].field, row);
		if (table->out.length == start)
			buf_puts(&table->out, "null");
		buf_putc(&table->out, i + 1 < table->column_count ? ',' : '}');
	}
	if (table->endless)
		buf_putc(&table->out, '\n');
}

static void
hold(struct table *table, field_writer *writer, void *row)
{
	for (size_t i = 0; i < table->column_count; i++) {
		struct cell *cell = PUSH(table->cells, table->cell_count);

		writer(table, table->columns[i].field, row);
		table->columns[i].used |= table->out.length > 0 && writer != write_heading;
		if (table->out.length == 0)
			cell_coloured(table, DIM, "-");
		cell->text = pool_strdup(&table->pool, table->out.data);
		cell->width = terminal_width(cell->text);
		table->columns[i].width = MAX(table->columns[i].width, cell->width);
		buf_resize(&table->out, 0);
	}
}

void
table_row(struct table *table, field_writer *writer, void *row)
{
	(table->json                              ? stream_json
			: table->terminal.present ? hold
						  : stream_plain)(table, writer, row);
	table->row_count++;
	if (table->out.length >= FLUSH_SIZE)
		write_out(table);
}

void
table_flush(struct table *table)
{
	table_align(table);
	write_out(table);
	free(table->cells);
	table->cells = NULL;
	table->cell_count = 0;
	pool_free(&table->pool);
}

void
table_close(struct table *table)
{
	if (table->json && !table->endless)
		buf_puts(&table->out, table->row_count > 0 ? "\n]\n" : "[]\n");
	table_flush(table);
	buf_free(&table->out);
}

void
cell_text(struct table *table, const char *text)
{
	if (!empty(text))
		(table->json ? text_json : text_printable)(&table->out, text);
}

void
cell_coloured(struct table *table, enum colour colour, const char *text)
{
	if (table->terminal.present)
		table->cells[table->cell_count - 1].colour = colour;
	cell_text(table, text);
}

/* The cell's column is never folded. */
static void
keep_whole(struct table *table, bool numeric)
{
	if (table->terminal.present) {
		struct column *column =
			&table->columns[(table->cell_count - 1) % table->column_count];

		column->rigid = true;
		column->numeric |= numeric;
	}
}

void
cell_number(struct table *table, int64_t number)
{
	keep_whole(table, true);
	buf_integer(&table->out, number);
}

void
cell_real(struct table *table, double number, int decimals)
{
	keep_whole(table, true);
	if (isfinite(number))
		buf_printf(&table->out, "%.*f", decimals, number);
}

/* Exact, and many times faster than printing a double. */
static void
write_seconds(struct buf *out, usec_t span)
{
	buf_number(out, span / SECOND);
	if (span % SECOND != 0) {
		buf_number(out, SECOND + span % SECOND);
		out->data[out->length - sizeof "000000"] = '.';
	}
}

void
cell_duration(struct table *table, usec_t span)
{
	usec_t grain = span >= HOUR ? MINUTE : span >= SECOND ? SECOND : MILLISECOND;

	keep_whole(table, true);
	span = MAX(span, 0);
	if (table->json)
		write_seconds(&table->out, span);
	else
		buf_puts(&table->out,
			duration_text(table->terminal.present ? span - span % grain : span).text);
}

void
cell_size(struct table *table, uint64_t bytes)
{
	keep_whole(table, true);
	if (table->json)
		buf_number(&table->out, bytes);
	else
		buf_puts(&table->out,
			(table->terminal.present ? size_rounded : size_text)(bytes).text);
}

void
cell_time(struct table *table, usec_t when)
{
	keep_whole(table, false);
	if (when > 0 && table->json)
		write_seconds(&table->out, when);
	else if (when > 0)
		buf_puts(&table->out, time_text(when).text);
}

void
cell_nodes(struct table *table, const char *names)
{
	struct words list;

	if (!table->terminal.present) {
		cell_text(table, names);
		return;
	}
	list = words_split(&table->pool, names, ",");
	hostlist_compress(&table->out, &list);
}

void
cell_bar(struct table *table, uint64_t part, uint64_t whole)
{
	keep_whole(table, false);
	if (table->terminal.present)
		bar_draw(&table->out, part, whole, MIN(BAR_MARKS, table->terminal.columns / 10));
	else
		cell_real(table, whole > 0 ? (double)part / whole : 0, 2);
}
