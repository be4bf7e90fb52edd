/* Mail about a job's start and end, through the site's sendmail. */
#ifndef CREEL_CLIENT_MAIL_H
#define CREEL_CLIENT_MAIL_H

#include "spool/spool.h"

bool job_may_want_mail(const struct state *state, const struct job *job);
/*
 * spool_append, for records that may start or end jobs. Where a job asked for mail about that,
 * runs sendmail, and does not wait for it.
 */
int mail_append(struct spool *spool, const struct record *records, size_t count,
	struct verdict *verdicts, struct error *e);

#endif
