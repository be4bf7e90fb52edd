/* An open spool: the state as of the last fold, and the way to add to its journal. */
#ifndef CREEL_SPOOL_SPOOL_H
#define CREEL_SPOOL_SPOOL_H

#include <poll.h>
#include <signal.h>

#include "base/program.h"
#include "model/apply.h"
#include "spool/conf.h"

#define SPOOL_FORMAT 1
/* So long without an append, nobody is likely to be waiting for the disk. */
#define LULL (20 * MILLISECOND)

/* Called for each record as it is folded, after apply(). */
typedef void spool_observer(void *context, const struct state *state, const struct record *record,
	const struct verdict *verdict);

struct spool {
	struct conf conf; /* conf.spool is the path */
	int dir;
	struct token id;
	uid_t owner;
	bool shared; /* among users */
	bool remote; /* on a file system that other hosts may write to */
	struct state state;
	spool_observer *observer;
	void *observer_context;
	uint32_t awaited; /* the job that BELL_END is for */

	/* The rest is private to this folder. */
	uint64_t appends; /* folded so far */
	uint64_t durable; /* so many of them are known to be */
	uint64_t packed;  /* so many buckets are known to be, or were left to others */
	usec_t listing_due;
	struct snapshot {
		void *mapping;
		size_t length;
		struct token base;
		uint64_t appends, records; /* how far the newest known snapshot goes */
		usec_t loaded;
	} snapshot;
	int unsynced[4], unsynced_count;
	struct helper {
		struct child child;
		int input;
	} helper;
	int bells[3];
	int listening;
	uint32_t listening_for;
	usec_t last_news;
};

/*
 * Makes a spool at path, owned by the effective user, with no nodes. The directory may
 * exist if it is empty but for cluster.yaml. Returns 1 if it was a spool already.
 */
int spool_create(const char *path, bool shared, struct error *e);

/* The directories that it makes besides the journal, parents first. */
#define SPOOL_FOLDERS (5 + 256)
struct spool_folder {
	char name[32];
	mode_t mode;
};

struct spool_folder spool_folder(size_t index, bool shared);

/* Finds the spool and folds its journal. errno is ENOENT if there is no spool. */
int spool_open(struct spool *spool, struct error *e);
/* The same, and quicker for one who is about to append. */
int spool_open_writer(struct spool *spool, struct error *e);
/* The same, but folds from the first record, past any snapshot, and shows each. */
int spool_replay(struct spool *spool, spool_observer *observer, void *context, struct error *e);
/* Shows again the folded records about one job, as far back as the journal still goes. */
int spool_recall(const struct spool *spool, const struct job *job, spool_observer *observer,
	void *context, struct error *e);
/* For a daemon started as root: takes the spool's account as its effective user and group. */
int spool_become_owner(struct spool *spool, struct error *e);
/* Does any upkeep that is due, and frees everything. Safe after a failed open. */
void spool_close(struct spool *spool);
/* For a forked child that will live long: frees the state, and closes nothing. */
void spool_disown(struct spool *spool);

/* Folds what is new. Returns 1 if there was any, else 0. Pointers into the state go stale. */
int spool_sync(struct spool *spool, struct error *e);
/*
 * Adds the records durably, all or none, and folds up to them; verdicts, if not NULL, gets
 * one for each. The records may point into the state. After a failure they may yet be there.
 * Starts alone are left for the node that acts on them to make durable.
 */
int spool_append(struct spool *spool, const struct record *records, size_t count,
	struct verdict *verdicts, struct error *e);
/* A record shows before its writer's sync. This is for those who act on one without appending. */
int spool_make_durable(struct spool *spool, struct error *e);
/* Takes over a file or directory that the next append must find synced. At most four. */
void spool_sync_first(struct spool *spool, int fd);
/*
 * For those who stay: writes a snapshot if one is due, and packs the journal in a lull.
 * Returns when to call again even if nothing happens. Pointers go stale.
 */
usec_t spool_upkeep(struct spool *spool);

/* A directory on this host's own disk, private to this user and spool. Returns it open. */
int spool_host_dir(const struct spool *spool, struct buf *path, struct error *e);

/* Anything was appended; a status file was written; a task of the awaited job may have ended. */
enum bell { BELL_JOURNAL = 1, BELL_STATUS = 2, BELL_END = 4 };

/* Wakes this host's waiters. spool_append rings BELL_JOURNAL and BELL_END itself. */
void spool_ring(struct spool *spool, enum bell bell);
/*
 * Like ppoll, but also returns 0 early when one of the bells has rung or, on a remote spool,
 * when it is time to look again. The first call for a bell only starts listening, and returns
 * at once, so that a loop of "sync, look, wait" misses nothing. timeout may be FOREVER.
 */
int spool_wait(struct spool *spool, int bells, struct pollfd *fds, size_t count, usec_t timeout,
	const sigset_t *mask);
/* The usual case: spool_wait for BELL_JOURNAL alone, and then spool_sync. */
int spool_await(struct spool *spool, usec_t timeout, struct error *e);

#endif
