/* Users' names and numbers. */
#ifndef CREEL_BASE_PEOPLE_H
#define CREEL_BASE_PEOPLE_H

#include <stdint.h>

#include "base/mem.h"

/* Names that were looked up, since each may cost a trip to a directory. Starts as { 0 }. */
struct people {
	struct person *first;
	struct pool pool;
};

/* The user's name, or else the number as text. It lasts until people_free. */
const char *people_name(struct people *people, uint32_t uid);
void people_free(struct people *people);
/* A name or a number. */
int user_parse(const char *text, uint32_t *uid, struct error *e);

#endif
