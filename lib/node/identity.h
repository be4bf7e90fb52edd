/* Becoming a job's owner. */
#ifndef CREEL_NODE_IDENTITY_H
#define CREEL_NODE_IDENTITY_H

#include <sys/types.h>

#include "base/error.h"

/*
 * For a process of root's: takes for good the user's id, groups and limits on this host,
 * and keeps none of its own. groups is as in a record; its first becomes the primary
 * group if the user still belongs to that.
 */
int identity_assume(uid_t uid, const char *groups, struct error *e);

#endif
