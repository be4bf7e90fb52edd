/* qselect's tests of attributes. */
#ifndef CREEL_PBS_CONDITION_H
#define CREEL_PBS_CONDITION_H

#include "pbs/pbs.h"

/* Starts as { 0 }. */
struct conditions {
	struct condition *list;
	size_t count;
	struct pool pool;
};

/* Adds "NAME.OP.VALUE" or "NAME=VALUE", with the prefix before the name. */
int conditions_add(
	struct conditions *conditions, const char *prefix, const char *text, struct error *e);
void conditions_add_equal(struct conditions *conditions, const char *attribute, const char *value);
/* Keeps the jobs that meet them all. */
void conditions_filter(
	const struct conditions *conditions, const struct spool *spool, struct ids *ids);
void conditions_free(struct conditions *conditions);

#endif
