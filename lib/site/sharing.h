/* What a shared spool needs on each host. */
#ifndef CREEL_SITE_SHARING_H
#define CREEL_SITE_SHARING_H

#include "base/mem.h"

#define PERSONAL_ALREADY \
	"%s is a personal spool, and cannot become a shared one: name a new directory"

/* As root: makes the named account, gives it creel-append and a new spool, and becomes it. */
int sharing_prepare(const char *name, const char *spool, struct pool *pool, struct error *e);

#endif
