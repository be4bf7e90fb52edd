/* Mail about a job's start and end, through the site's sendmail. */
#ifndef CREEL_DESCRIBE_MAIL_H
#define CREEL_DESCRIBE_MAIL_H

#include "model/state.h"

/*
 * For the daemon of a run's first node to call just after apply() has accepted the run's
 * claim, and its end. Does nothing unless the job asked for that mail. Otherwise runs
 * sendmail (NULL for the usual one) as the job's owner, in a process that needs no reaping.
 */
void mail_notify(const char *sendmail, const struct state *state, const struct run *run, bool end);
/* Whether this is a plain address, which means the same in a header and as an argument. */
bool mail_address_valid(const char *address);
/* The program that would be run. */
const char *mail_program(const char *sendmail);

#endif
