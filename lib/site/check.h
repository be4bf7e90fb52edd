/* creel-check: what is wrong with the spool and this host, and how to put it right. */
#ifndef CREEL_SITE_CHECK_H
#define CREEL_SITE_CHECK_H

#include "spool/spool.h"

enum severity { FINDING_OK, FINDING_SKIPPED, FINDING_REPAIRED, FINDING_WARNING, FINDING_FAULT };

struct finding {
	const char *area;
	enum severity severity;
	const char *text;
	const char *remedy; /* or "" */
};

/* The caller sets repair, and zeroes the rest. */
struct checkup {
	bool repair;
	struct finding *findings;
	size_t count;
	struct spool spool;
	struct pool pool;
	const char *area;
};

/* Fails only if there is no spool to look at. Every area gets at least one finding. */
int checkup_run(struct checkup *checkup, struct error *e);
void checkup_free(struct checkup *checkup);

#endif
