/* Mail about a job's start and end, through the site's sendmail. */
#ifndef CREEL_DESCRIBE_MAIL_H
#define CREEL_DESCRIBE_MAIL_H

#include "spool/spool.h"

/*
 * spool_append, for records that may start or end jobs. Where a job asked for mail about that,
 * runs sendmail, and does not wait for it.
 */
int mail_append(struct spool *spool, const struct record *records, size_t count,
	struct verdict *verdicts, struct error *e);
/* Whether this is a plain address, which means the same in a header and as an argument. */
bool mail_address_valid(const char *address);
/* The program that would be run. */
const char *mail_program(const char *sendmail);

#endif
