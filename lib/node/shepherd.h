/*
 * A shepherd looks after one run on one node, from its prologue to its epilogue. It needs
 * neither the daemon nor the spool: it takes its orders from the logbook, and leaves the
 * outcome there. SIGCHLD is how shepherd and daemon wake each other, since that signal
 * harms nobody who has come by the same process number.
 */
#ifndef CREEL_NODE_SHEPHERD_H
#define CREEL_NODE_SHEPHERD_H

#include "node/cgroup.h"
#include "node/host.h"
#include "node/logbook.h"
#include "node/tree.h"

#define SHEPHERD_NAME "creel-shepherd"

struct shepherd {
	const struct host *host;
	struct logbook *book;
	int fd;
	struct cgroup *group;
	struct tree tree;
	bool has_children;
	bool orphaned; /* the command is running, but is not our child */
	usec_t born, begun;

	const char *cpus; /* what the processes are confined to */
	bool kernel_limits_memory;
	usec_t memory_due;
	usec_t cpu_time;
	uint64_t peak_mem;
};

#define LOG(shepherd, ...) \
	logbook_add((shepherd)->book, (shepherd)->fd, (struct entry){ __VA_ARGS__ })

/*
 * Takes up wherever the logbook leaves off, and returns once nothing of the run is left.
 * fd is the logbook, locked. The caller has no children, and has SIGCHLD blocked. The group
 * is left for the next run if it is as good as new, and is otherwise removed.
 */
void shepherd_serve(const struct host *host, struct logbook *book, int fd, struct cgroup *group);

#endif
