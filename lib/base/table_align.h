/* A table on a terminal, whose cells are held until every column's width is known. */
#ifndef CREEL_BASE_TABLE_ALIGN_H
#define CREEL_BASE_TABLE_ALIGN_H

#include "base/table.h"

struct cell {
	const char *text;
	size_t width;
	enum colour colour;
};

/* Adds the cells to the table's output, in columns that fit the screen. */
void table_align(struct table *table);

#endif
