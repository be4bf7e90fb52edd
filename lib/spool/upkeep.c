/* Keeping the spool quick to open. Whoever may write does it, so it needs no scheduler. */
#include <sys/file.h>

#include "spool/journal.h"
#include "spool/private.h"

/* What a snapshot may lag by. A writer that has waited this much longer ignores the lock. */
enum { LAG_APPENDS = 8, LAG_RECORDS = 256, STUCK_PATIENCE = 32, JOBS_PER_APPEND = 512 };

/* Removing a bucket's files is slow, so a burst of appends may leave so many for a lull. */
enum { LOOSE_BUCKETS_MAX = 32 };

static bool
lags(const struct spool *spool, unsigned patience)
{
	return spool->appends >= spool->snapshot.appends + LAG_APPENDS * patience ||
		spool->state.root.records >= spool->snapshot.records + LAG_RECORDS * patience;
}

/* A large state takes long to write, and impatient writers would all start on it too. */
static bool
lags_far(const struct spool *spool)
{
	return spool->appends >= spool->snapshot.appends + LAG_APPENDS * STUCK_PATIENCE +
		state_job_count(&spool->state) / JOBS_PER_APPEND;
}

/* Takes the newest snapshot as the state's base, and comes back to the same append. */
static int
rebase(struct spool *spool, struct error *e)
{
	spool_observer *observer = spool->observer;
	uint64_t appends = spool->appends;
	int rc;

	snapshot_load(spool, 0, appends);
	spool->observer = NULL;
	rc = spool_fold(spool, appends, NULL, e);
	spool->observer = observer;
	return rc;
}

/* Those who are following the journal are still in the newest appends. */
static uint64_t
packable(const struct spool *spool)
{
	return (spool->appends - MIN(spool->appends, 2 * LAG_APPENDS)) / BUCKET_APPENDS;
}

/* One bucket at a time, so that nobody is kept from their work for long. */
static void
pack_oldest(struct spool *spool)
{
	uint64_t oldest = spool->packed = packable(spool);
	struct error e;

	if (journal_oldest_bucket(spool->dir, &oldest, &e) == 0 && oldest < spool->packed &&
		bucket_pack(spool->dir, oldest, &e) == 0)
		spool->packed = oldest + 1;
}

/* Returns the lock, or -1 if another has it. */
static int
upkeep_lock(const struct spool *spool)
{
	int lock = openat(spool->dir, "locks/upkeep", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	if (lock == -1 || flock(lock, LOCK_EX | LOCK_NB) == 0)
		return lock;
	close_quietly(lock);
	return -1;
}

/* A failure here costs only speed, and a later call tries again. */
static void
renew(struct spool *spool, unsigned patience, bool pack)
{
	bool urgent = patience == 0, based;
	sighandler_t on_big_file;
	struct error e;
	int lock;

	if (!lags(spool, patience) || geteuid() != spool->owner)
		return;
	on_big_file = signal(SIGXFSZ, SIG_IGN); /* or ulimit -f would kill a command that is done */
	lock = upkeep_lock(spool);
	based = snapshot_peek(spool);
	if ((lock == -1 && !urgent ? lags_far(spool) : lags(spool, patience)) &&
		(based || urgent || rebase(spool, &e) == 0) && snapshot_save(spool, &e) == 0) {
		spool->snapshot.appends = spool->appends;
		spool->snapshot.records = spool->state.root.records;
		if (pack || lock == -1)
			pack_oldest(spool);
	}
	close_quietly(lock);
	signal(SIGXFSZ, on_big_file);
}

void
upkeep(struct spool *spool, unsigned patience)
{
	renew(spool, patience, true);
}

usec_t
spool_upkeep(struct spool *spool)
{
	usec_t lull = spool->last_news + LULL;
	int lock;

	renew(spool, 1, false);
	if (spool->packed >= packable(spool) || geteuid() != spool->owner)
		return FOREVER;
	if (clock_steady() < lull && packable(spool) - spool->packed <= LOOSE_BUCKETS_MAX)
		return lull;
	if ((lock = upkeep_lock(spool)) == -1)
		spool->packed = packable(spool);
	else
		pack_oldest(spool);
	close_quietly(lock);
	return lull;
}
