/*
 * The processes of one run on this host, as its shepherd sees them. The shepherd is their
 * subreaper, so they are its descendants whatever they do. Those of a shepherd that was
 * killed are known by their cgroup, and by a variable that they inherited.
 */
#ifndef CREEL_NODE_TREE_H
#define CREEL_NODE_TREE_H

#include <sched.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/mem.h"

struct tree {
	int cgroup;  /* or -1 */
	pid_t first; /* the command's process, which leads a process group; 0 once it has ended */

	const char *mark; /* NAME=VALUE; NULL unless there has been another shepherd */
	uid_t uid;

	pid_t *told; /* those asked to end */
	size_t told_count;
	bool killed;
};

/* Whether a process that had started by then, counted since boot, has not been reaped. */
bool process_exists(pid_t pid, usec_t started_by);
usec_t clock_since_boot(void);
/* From what waitid gives to what waitpid would. */
int wait_status_of(const siginfo_t *end);
usec_t rusage_cpu_time(const struct rusage *used);

void tree_signal(struct tree *tree, int signal);
/* As a terminal does: what the command has put in another group is its own to tell. */
void tree_tell(struct tree *tree, int signal);
/* Sends TERM to all. Later calls catch what was being forked just then, once it is orphaned. */
void tree_terminate(struct tree *tree);
/* Whether processes of an earlier shepherd are left. One's own are known from wait(). */
bool tree_has_strays(const struct tree *tree);
/* Takes from every thread the CPUs that are not in the set. */
void tree_confine(const struct tree *tree, const cpu_set_t *cpus);
/* Of the living, and of those that they have waited for. */
usec_t tree_cpu_time(const struct tree *tree);
/* Resident memory that no file backs. It may count shared pages twice while below enough. */
uint64_t tree_memory(const struct tree *tree, uint64_t enough);

#endif
