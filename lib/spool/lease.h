/*
 * Keeps work from being done twice: one scheduler, one daemon for each node. No safety
 * rests on a lease, since its holder may be replaced and not know it for a while.
 *
 * The first half is a lock on the host's own disk, taken before the spool is touched, so
 * that cron jobs do not pile up on a hung mount. The second is the highest-numbered file
 * in the spool's locks/NAME, whose holder rewrites it at each beat.
 */
#ifndef CREEL_SPOOL_LEASE_H
#define CREEL_SPOOL_LEASE_H

#include "spool/spool.h"

#define SCHEDULER_LEASE "sched"
#define NODE_LEASE_PREFIX "node."

struct lease {
	usec_t beat;     /* how often the holder promises a sign of life */
	usec_t due;      /* when lease_renew must next be called, by clock_steady */
	char rival[128]; /* who has it, if it could not be taken: "process 71 on n3" */
	pid_t displaced; /* a stopped holder on this host that it was taken from, or 0 */

	int host_lock, presence, spool_dir;
	char folder[96];
	uint64_t place, generation, beats;
};

/*
 * Each returns 1 if it took its half, and 0 if a live process has it. A holder on this host
 * that is dead or stopped is replaced at once; one elsewhere, after three missed beats.
 * A forked child holds neither half.
 */
int lease_take_host(struct lease *lease, const char *name, struct error *e);
int lease_take_spool(struct lease *lease, const struct spool *spool, usec_t beat, struct error *e);
/*
 * Gives a sign of life if one is due, and else costs one fstat. Returns 0 if the holder was
 * replaced or the spool deleted, and it must leave. After -1 it may carry on.
 */
int lease_renew(struct lease *lease, struct error *e);
/* Gives up the second half, which must be done before spool_close. */
void lease_yield_spool(struct lease *lease);
/* Gives up both. Safe after lease_take_host, whatever that returned. */
void lease_release(struct lease *lease);

/* Takes a lock that names its holder, and that a forked child does not inherit. */
int lock_take(int fd, short type);
/* The process on this host that has the lease, or such a lock, or 0. */
pid_t lease_holder(int host_dir, const char *name);
/* Whether process is held up by SIGSTOP or its kin. */
bool process_stopped(pid_t process);
/* Whether any daemon or scheduler seems to serve the spool. At most three system calls. */
bool cluster_running(const struct spool *spool);

#endif
