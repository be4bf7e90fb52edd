/* Becoming a job's owner. */
#ifndef CREEL_NODE_IDENTITY_H
#define CREEL_NODE_IDENTITY_H

#include "node/logbook.h"

/*
 * For a process of root's: takes for good the owner's id, groups and limits on this host,
 * and keeps none of its own. The group that submitted the job is the primary one if the owner
 * still belongs to that. Groups that it has to look up are noted in the logbook, which is fd.
 */
int identity_assume(const struct logbook *book, int fd, struct error *e);

#endif
