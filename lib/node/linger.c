#include "node/linger.h"

/* Counted from the last ends: for runs so young that they may be next, and for any to come. */
#define LINGER_FOR_YOUNG (10 * MILLISECOND)
#define LINGER_FOR_ANY (5 * MILLISECOND)

static size_t
young_runs(const struct tenancies *tenancies, usec_t now)
{
	size_t young = tenancies->in_line;

	for (size_t i = 0; i < tenancies->count; i++)
		young +=
			!tenancies->all[i].book.done && now - tenancies->all[i].arrived < SHORT_RUN;
	return young;
}

usec_t
ends_linger(struct report *report, const struct tenancies *tenancies, const struct node *node)
{
	usec_t now = clock_steady(), until = report->ends_sent;
	size_t ends = 0;

	for (size_t i = 0; i < report->count; i++)
		ends += report->records[i].type == RECORD_END;
	if (ends == 0)
		return FOREVER;
	/* The last quarter keep the node busy while the others are replaced. */
	if (young_runs(tenancies, now) * 3 > ends)
		until += LINGER_FOR_YOUNG;
	else if (node->used.cores < node->has.cores)
		until += LINGER_FOR_ANY;
	if (now >= until || ends < report->count) {
		report->ends_sent = now;
		return FOREVER;
	}
	report_clear(report);
	return until;
}
