/*
 * Control groups, version 2: one for each shepherd, directly beneath the one that CREEL_CGROUP
 * names, or else the daemon's own. They add to what a subreaper can do, so a failure here loses
 * only that addition.
 */
#ifndef CREEL_NODE_CGROUP_H
#define CREEL_NODE_CGROUP_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/clock.h"

/* Where this process may make groups, with the memory controller if it can be had; or NULL. */
const char *cgroup_base(struct pool *pool);
/* Starts as { .dir = -1 }, which is also how it stays where there are no groups. */
struct cgroup {
	char *path;
	int dir;         /* all below the next three take this, or -1 */
	bool controlled; /* it has a controller, of memory or anything else */
	usec_t cpu_time; /* of the runs that have left it */
};

/* Names a group for one who has none. base may be NULL. */
void cgroup_name(struct cgroup *group, const char *base);
/* Makes the named group unless it exists. */
void cgroup_open(struct cgroup *group);
void cgroup_remove(struct cgroup *group);

/* Like fork, but the child is born in the group: moving it there would take milliseconds. */
pid_t cgroup_fork(int group);
/* False if the kernel will not enforce it. */
bool cgroup_limit_memory(int group, uint64_t bytes);
void cgroup_kill(int group);
/* Whether a job has made groups of its own inside. */
bool cgroup_divided(int group);
/* The number after "key " in one of its files ("" for a file of one number); 0 if none. */
uint64_t cgroup_number(int group, const char *file, const char *key);

#endif
