/*
 * Sets of whole numbers written as rising ranges, such as "1-100:2,200": an array's
 * indices, a node's cores. The text is the representation; nothing is expanded.
 */
#ifndef CREEL_BASE_RANGES_H
#define CREEL_BASE_RANGES_H

#include <stdbool.h>

#include "base/buf.h"

#define RANGES_NUMBER_MAX INT32_MAX

struct range {
	uint32_t first, last, step;
};

/* Reads one number at *at and moves past it. False if there is none, or it is too large. */
bool index_scan(const char **at, uint32_t *number);
/* Reads the range at *at and moves past it and its comma. False at the end or on nonsense. */
bool ranges_next(const char **at, struct range *range);
/* How many numbers there are; -1 if the text is malformed or does not rise. */
int64_t ranges_count(const char *text);
/* Where a number stands in the set, from 0; -1 if it is not there. */
int64_t ranges_position(const char *text, uint32_t number);
uint32_t ranges_at(const char *text, uint32_t position);
/* Adds rising numbers as ranges. */
void ranges_format(struct buf *out, const uint32_t *numbers, size_t count);
/* Rewrites ranges that overlap or are out of order. NULL for nonsense, none, or too many. */
const char *ranges_sorted(struct pool *pool, const char *text, size_t most);
/* For qsort, to make them rise. */
int compare_u32(const void *a, const void *b);

#endif
