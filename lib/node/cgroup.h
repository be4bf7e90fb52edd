/*
 * Control groups, version 2: one for each run, directly beneath the daemon's own. They add
 * to what a subreaper can do, so a failure here loses only that addition.
 */
#ifndef CREEL_NODE_CGROUP_H
#define CREEL_NODE_CGROUP_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/buf.h"
#include "base/clock.h"

/* Where this process may make groups, with the memory controller if it can be had; or NULL. */
const char *cgroup_base(struct pool *pool);
/* Makes the group unless it exists, and returns it open, or -1. All below take that too. */
int cgroup_open(const char *path);
void cgroup_remove(int group, const char *path);

/* Like fork, but the child is born in the group: moving it there would take milliseconds. */
pid_t cgroup_fork(int group);
/* False if the kernel will not enforce it. */
bool cgroup_limit_memory(int group, uint64_t bytes);
void cgroup_kill(int group);
/* The number after "key " in one of its files ("" for a file of one number); 0 if none. */
uint64_t cgroup_number(int group, const char *file, const char *key);

#endif
