/* Settings by name, as creel-conf gets and sets them. */
#ifndef CREEL_SITE_OVERRIDE_H
#define CREEL_SITE_OVERRIDE_H

#include "spool/spool.h"

/*
 * Finds the keys of a section, or with NULL of all, that have a value or could be given one.
 * Returns 1 if one key was named instead, where "scheduler." and the like may be left out.
 */
int settings_select(const struct state *state, const char *typed, struct words *keys,
	struct pool *pool, struct error *e);
/* Gives one key a value as people write it. With NULL, cluster.yaml decides again. */
int setting_override(struct spool *spool, const char *typed, const char *text, struct error *e);

#endif
