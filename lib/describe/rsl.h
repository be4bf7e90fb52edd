/* The syntax of Globus's Resource Specification Language. */
#ifndef CREEL_DESCRIBE_RSL_H
#define CREEL_DESCRIBE_RSL_H

#include "base/document.h"

/*
 * Reads one "&" of "=" relations as a map, in the pool, from each name to the list of its
 * values. Substitutions are made: variables holds the predefined as name, value, name, value.
 */
const struct item *rsl_parse(struct pool *pool, const char *file, const struct buf *text,
	struct words variables, struct error *e);

static inline bool
rsl_is_pair(const struct item *item)
{
	return item->count == 2 && item->entries[0].value->kind == ITEM_TEXT &&
		item->entries[1].value->kind == ITEM_TEXT;
}

#endif
