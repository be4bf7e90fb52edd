/* Mail about a job's start and end, through the site's sendmail. */
#ifndef CREEL_DESCRIBE_MAIL_H
#define CREEL_DESCRIBE_MAIL_H

#include "model/record.h"

struct mail {
	const char *notes, *name; /* of its spec */
	const char *node;
	uint32_t job, task, uid;
	bool array;
	bool first, last;            /* of an array: whether no task starts before, or after, it */
	const struct result *result; /* NULL when it starts */
	const char *reason;          /* may be NULL */
};

/*
 * Does nothing unless the notes ask for this mail. Otherwise runs sendmail (NULL for the usual
 * one) as the job's owner, and does not wait for it.
 */
void mail_notify(const char *sendmail, const struct mail *mail);
/* The program that would be run. */
const char *mail_program(const char *sendmail);

#endif
