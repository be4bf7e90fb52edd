/* One word out of a fixed few. */
#ifndef CREEL_BASE_CHOICE_H
#define CREEL_BASE_CHOICE_H

#include "base/text.h"

/* Its index, in any letter case; or -1, and a message with the nearest or all of the choices. */
int choice_parse(const char *noun, const char *typed, const char *const *choices, size_t count,
	struct error *e);

#endif
