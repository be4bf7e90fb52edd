/* Turns what a description says of nodes, cores and memory into its request. */
#ifndef CREEL_DESCRIBE_RESOURCES_H
#define CREEL_DESCRIBE_RESOURCES_H

#include "describe/description.h"

#define IGNORE_SETTING "submit.ignore_resources"

/* Sets request and spec.request. Terms that the request already has are altered. */
int resources_settle(struct description *job, const struct state *state, struct error *e);
/* Whether the site says to drop requests of this name. */
bool site_ignores(const struct state *state, const char *name);

#endif
