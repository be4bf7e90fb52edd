/* Settings by name, as creel-conf gets and sets them. */
#ifndef CREEL_SITE_OVERRIDE_H
#define CREEL_SITE_OVERRIDE_H

#include "spool/spool.h"

/* Every key that has a value or could be given one, in the schema's order. */
struct words setting_keys(const struct state *state, struct pool *pool);
/* The key that was meant, where "scheduler." and the like may be left out; or NULL. */
const char *setting_resolve(
	const struct state *state, const char *typed, struct pool *pool, struct error *e);
/* Gives the key a value as people write it. With NULL, cluster.yaml decides again. */
int setting_override(struct spool *spool, const char *key, const char *text, struct error *e);

#endif
