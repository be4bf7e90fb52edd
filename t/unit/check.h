/* For the C tests: a check that says where it failed, and seeded random numbers. */
#ifndef CREEL_T_CHECK_H
#define CREEL_T_CHECK_H

#include <err.h>
#include <stdlib.h>

#define CHECK(condition) \
	((condition) ? (void)0 : errx(1, "%s:%d: not true: %s", __FILE__, __LINE__, #condition))

/* A number from 0 to bound - 1. Seed it with srandom. */
static inline unsigned
below(unsigned bound)
{
	return bound > 0 ? random() % bound : 0;
}

#endif
