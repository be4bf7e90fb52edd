/*
 * A logbook is a file on the host's own disk about one run's stay on one node. The daemon
 * appends orders, the shepherd appends what happened, and both fold all of it, so either
 * can be killed and replaced at any moment. Whoever is at work for the run holds its lock.
 * It is never synced: a power cut ends the processes that it describes.
 */
#ifndef CREEL_NODE_LOGBOOK_H
#define CREEL_NODE_LOGBOOK_H

#include <sys/types.h>

#include "spool/output.h"

#define LOGBOOK_DELETED "the node's state directory was emptied while it ran"

enum entry_kind {
	/* The heading */
	ENTRY_JOB,      /* job, task, whether of an array, run; name */
	ENTRY_OWNER,    /* uid; groups */
	ENTRY_BODY,     /* whether a lost run came before; token */
	ENTRY_ROLE,     /* leads, each_node, on_alps, late; the node that %N stands for */
	ENTRY_SCRATCH,  /* ; path */
	ENTRY_VARIABLE, /* ; NAME=VALUE */
	ENTRY_DEFAULT,  /* ; the same, unless the job has its own */
	ENTRY_HOST,     /* ; its incarnation. This completes the heading. */

	/* The daemon's orders */
	ENTRY_DAEMON, /* the process to wake */
	ENTRY_LIMIT,  /* time limit, grace, warn_before, warn_signal */
	ENTRY_CPU,    /* the limit on CPU time */
	ENTRY_SHARE,  /* memory, whether the daemon awaits the answer; CPUs */
	ENTRY_GO,     /* the command may start */
	ENTRY_ERRAND, /* record, signal; or a step's token */
	ENTRY_STOP,   /* state, exit; reason. The shepherd writes it too. */

	/* The shepherd's */
	ENTRY_SHEPHERD, /* its process, the CPU time that its cgroup has used; that group */
	ENTRY_READY,    /* how many share entries it has acted on; the prologue is over */
	ENTRY_BEGUN,    /* the command's process, steady time, time, time since boot */
	ENTRY_MEMBER,   /* steady time; the owner's groups then. The daemon passes it on. */
	ENTRY_UNFIT,    /* ; why the command could not be started */
	ENTRY_DID,      /* an errand's record, before it is run */
	ENTRY_WARNED,   /* of this limit */
	ENTRY_NOTE,     /* ; why processes were killed */
	ENTRY_EXITED,   /* wait status, time. For an orphan the daemon's, with its usage. */
	ENTRY_DRAIN,    /* ; why the node should take no more work */
	ENTRY_DONE,     /* time, CPU time, peak memory: nothing of the run is left here */

	ENTRY_KINDS
};

struct entry {
	enum entry_kind kind;
	int64_t value[4];
	const char *text;
};

/* A user's groups on this host, as once looked up. */
struct membership {
	uid_t uid;
	usec_t found;
	const char *groups; /* NULL if they never were */
};

/* Starts as { 0 }. */
struct logbook {
	off_t folded;
	struct pool pool;

	bool headed;
	struct output_name name;
	uint64_t run;
	uid_t uid;
	const char *groups, *body, *scratch, *incarnation;
	struct words variables, defaults;
	bool leads; /* this is the run's first node */
	bool each_node, on_alps, rerun;
	usec_t late; /* how long the run had been going when it gained this node */

	pid_t daemon, shepherd;
	uint32_t shepherds; /* how many there have been */
	const char *cgroup; /* the first one's */
	usec_t cgroup_used; /* CPU time, by earlier runs */
	usec_t limit, cpu_limit, grace, warn_before, warned;
	int warn_signal;
	uint64_t mem;
	const char *cpus;
	uint32_t shares, shares_taken;
	bool share_awaited;
	struct chore {
		uint64_t record;
		int signal;
		const char *token;
	} * chores;
	size_t chore_count, chores_done;
	uint64_t last_errand;

	bool go, exited, ending, done;
	pid_t command;
	struct membership membership;
	usec_t begun, begun_since_boot;
	struct result result; /* its state is settled once ending is set */
	const char *reason, *drain;
};

void entry_format(struct buf *out, struct entry entry);
#define ENTRY(out, ...) entry_format(out, (struct entry){ __VA_ARGS__ })
/* Sets errno alone. */
int entry_write(int fd, struct entry entry);
/* For those who cannot go on without: waits out a full disk. */
void entry_insist(int fd, struct entry entry);

/* Folds an entry that is in no file. */
void logbook_fold(struct logbook *book, struct entry entry);
/* Sets errno alone. */
int logbook_read(struct logbook *book, int fd);
/* Insists on the entry, and reads up to the end. */
void logbook_add(struct logbook *book, int fd, struct entry entry);
void logbook_free(struct logbook *book);

static inline bool
logbook_runs_command(const struct logbook *book)
{
	return book->leads || book->each_node;
}

#endif
