/* What a node's daemon has on its own host. */
#ifndef CREEL_NODE_HOST_H
#define CREEL_NODE_HOST_H

#include <sys/resource.h>

#include "node/hardware.h"
#include "spool/spool.h"

/* The memory that ps(1) shows as a process's command line. */
struct title {
	char *text;
	size_t room;
};

struct host {
	const char *node;
	struct title title;
	struct machine machine;
	struct rlimit files; /* as the daemon was started with */

	const struct conf *conf;
	bool shared; /* the spool is, so jobs get nothing of the daemon's */
	int dir;     /* the node's logbooks */
	int current; /* a file in it, locked, which the next daemon replaces */
	/*
	 * "BOOT-ID/TOKEN". It lasts as long as the boot and the logbooks do, so under one
	 * incarnation a run with no logbook has certainly not been started.
	 */
	const char *incarnation;
	const char *tmp, *cgroup; /* where runs get directories, and groups or NULL */
	const char *rsh;          /* the path of creel-rsh */
	struct pool pool;
};

/* The fields before conf are set already, and outlast host_close. */
int host_open(struct host *host, const struct spool *spool, struct error *e);
void host_close(struct host *host);
/* Whether no other daemon has since opened this node's logbooks. */
bool host_current(const struct host *host);
/*
 * For another process: whether the daemon that said the node's hello is running on this host.
 * On a shared spool that is root's, and cannot be seen.
 */
bool host_serves(const struct spool *spool, uint32_t node);
/* Whether this incarnation, which may be NULL, is an earlier one. */
bool host_outlived(const struct host *host, const char *incarnation);
/* Whether another node that is up runs on this host too, so that its cores are not real. */
bool host_crowded(const struct host *host, const struct state *state);

/*
 * A daemon started as root acts on the host as root, and on the spool as its owner. These
 * switch between the two, and do nothing for any other.
 */
void act_on_host(const struct spool *spool);
void act_on_spool(const struct spool *spool);

/*
 * For a forked child that may outlive the daemon: leaves its session, directory and files
 * but for one, and takes a name of its own. Returns the new number of that file, if any.
 */
int host_detach(const struct host *host, int keep, const char *name);
void host_retitle(const struct host *host, const char *format, ...) PRINTF_LIKE(2);

#endif
