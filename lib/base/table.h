/*
 * Every listing: aligned, rounded and coloured on a terminal; elsewhere exact and
 * tab-separated; or a JSON array of objects. Only the fields shown are computed.
 */
#ifndef CREEL_BASE_TABLE_H
#define CREEL_BASE_TABLE_H

#include "base/clock.h"
#include "base/terminal.h"
#include "base/text.h"

#define TABLE_COLUMNS_MAX 64

/* For a command's getopt_long and its help. */
#define TABLE_LETTERS "o:H"
#define OPTION_JSON 512
/* clang-format off */
#define TABLE_OPTIONS \
	{ "fields", required_argument, NULL, 'o' }, \
	{ "no-header", no_argument, NULL, 'H' }, \
	{ "json", no_argument, NULL, OPTION_JSON }
/* clang-format on */
#define TABLE_HELP \
	"  -o, --fields FIELD,...  show these fields, or 'all'\n" \
	"  -H, --no-header         leave out the header\n" \
	"      --json              print JSON, by default with every field\n"

struct table_options {
	const char *fields;
	bool no_header, json;
	bool endless; /* JSON is then an object a line, with no array around them */
	bool steady;  /* a terminal gets empty columns too, and cells are cut rather than folded */
};

/* False if the option is not one of a table's. */
bool table_option(struct table_options *options, int option, const char *argument);

struct table {
	struct terminal terminal; /* absent for JSON */

	/* The rest is private. */
	FILE *stream;
	bool json, endless, steady;
	bool thins; /* empty columns are left out */
	const char *const *names;
	struct column {
		int field;
		size_t width;
		bool numeric, rigid, used, shown;
	} columns[TABLE_COLUMNS_MAX], *beneath;
	size_t column_count, row_count;
	struct buf out;
	struct cell *cells; /* held until every width is known */
	size_t cell_count;
	struct pool pool;
};

/* Gives one field of a row, by at most one call of cell_*. With none it is empty, or null. */
typedef void field_writer(struct table *table, int field, void *row);

/* A field is an index of names. Fails, with nothing to close, if options name an unknown one. */
int table_open(struct table *table, FILE *stream, const char *const *names, size_t count,
	const char *default_fields, const struct table_options *options, struct error *e);
bool table_shows(const struct table *table, int field);
void table_row(struct table *table, field_writer *writer, void *row);
/* Writes the rows so far, aligned as well as they can be. */
void table_flush(struct table *table);
/* Writes what is left and frees everything. The caller checks the stream for errors. */
void table_close(struct table *table);

void cell_text(struct table *table, const char *text); /* any bytes */
void cell_coloured(struct table *table, enum colour colour, const char *text);
void cell_number(struct table *table, int64_t number);
void cell_real(struct table *table, double number, int decimals);
/* In JSON these three are seconds, bytes, and seconds since the epoch. A time of 0 is none. */
void cell_duration(struct table *table, usec_t span);
void cell_size(struct table *table, uint64_t bytes);
void cell_time(struct table *table, usec_t when);
/* Comma-separated names, which a terminal shows as n[1-4]. */
void cell_nodes(struct table *table, const char *names);
/* A bar on a terminal, and elsewhere the fraction. */
void cell_bar(struct table *table, uint64_t part, uint64_t whole);

#endif
