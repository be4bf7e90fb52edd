/* Settings by name, as creel-conf gets and sets them. */
#ifndef CREEL_SITE_OVERRIDE_H
#define CREEL_SITE_OVERRIDE_H

#include "spool/spool.h"

/* The keys of a section, or with NULL of all, that have a value or could be given one. */
struct words setting_keys(const struct state *state, const char *section, struct pool *pool);
/* The key that was meant, where "scheduler." and the like may be left out; or NULL. */
const char *setting_resolve(
	const struct state *state, const char *typed, struct pool *pool, struct error *e);
/* Gives that key a value as people write it. With NULL, cluster.yaml decides again. */
int setting_override(struct spool *spool, const char *typed, const char *text, struct error *e);

#endif
