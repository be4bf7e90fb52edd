/* Mail about a job's start and end, through the site's sendmail. */
#ifndef CREEL_DESCRIBE_MAIL_H
#define CREEL_DESCRIBE_MAIL_H

#include "model/apply.h"

/*
 * For a node's daemon to call after each append. Where a job asked for mail about a claim or
 * an end in it, runs sendmail (NULL for the usual one) as the job's owner, and does not wait.
 */
void mail_after_append(const char *sendmail, const struct state *state,
	const struct record *records, const struct verdict *verdicts, size_t count);
/* Whether this is a plain address, which means the same in a header and as an argument. */
bool mail_address_valid(const char *address);
/* The program that would be run. */
const char *mail_program(const char *sendmail);

#endif
