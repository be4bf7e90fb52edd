/* The inside of creel-append, which runs as a shared spool's owner for any user. */
#ifndef CREEL_SPOOL_GUEST_H
#define CREEL_SPOOL_GUEST_H

#include "spool/spool.h"

/*
 * Opens the spool that is the working directory, and appends the lines of input to it in
 * the name of the real user. It trusts nothing else that the caller has set up.
 */
int guest_append(struct spool *spool, int input, struct token *id, struct error *e);

#endif
