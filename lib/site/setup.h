/* Making a spool, and giving it its first configuration. */
#ifndef CREEL_SITE_SETUP_H
#define CREEL_SITE_SETUP_H

#include "site/config.h"

#define SPOOL_ACCOUNT "creel"

/* What a spool should be. Unless file, nodes or cores is given, it keeps its configuration. */
struct setup {
	const char *file;
	uint32_t nodes, cores; /* n1 to nN, or for 0 as before; with so many cores, or for 0 all */
	const char *account;   /* that owns a shared spool; NULL for a personal one */
};

/*
 * Makes the spool if need be, configures it, and leaves it open. Returns 1 if it is new.
 * For a shared one, root also makes the account, gives it creel-append, and becomes it.
 */
int spool_set_up(struct spool *spool, const struct setup *setup, struct error *e);

#endif
