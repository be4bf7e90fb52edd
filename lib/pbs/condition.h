/* qselect's tests of attributes. */
#ifndef CREEL_PBS_CONDITION_H
#define CREEL_PBS_CONDITION_H

#include "pbs/attributes.h"

enum { LESS = 1, EQUAL = 2, GREATER = 4 };

struct condition {
	const char *attribute, *value;
	unsigned outcomes; /* for which it holds */
};

/* Reads "NAME.OP.VALUE" or "NAME=VALUE", and puts the prefix before the name. */
int condition_parse(struct condition *condition, struct pool *pool, const char *prefix,
	const char *text, struct error *e);
bool condition_holds(const struct condition *condition, const struct attributes *attributes);

#endif
