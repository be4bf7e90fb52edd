/* Keeping the spool quick to open. Whoever may write does it, so it needs no scheduler. */
#include <sys/file.h>

#include "spool/journal.h"
#include "spool/private.h"

/* What a snapshot may lag by. A writer that has waited this much longer ignores the lock. */
enum { LAG_APPENDS = 16, LAG_RECORDS = 256, STUCK_PATIENCE = 16, JOBS_PER_APPEND = 512 };

static bool
lags(const struct spool *spool, unsigned patience)
{
	/* On a network, each append that a command has to fold costs it round trips. */
	uint64_t appends = spool->remote ? LAG_APPENDS / 2 : LAG_APPENDS;

	return spool->appends >= spool->snapshot.appends + appends * patience ||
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

static void
renew(struct spool *spool)
{
	struct error e;

	if (snapshot_save(spool, &e) == -1)
		return;
	spool->snapshot.appends = spool->appends;
	spool->snapshot.records = spool->state.root.records;
	/* Those who are following the journal are still in the newest appends. */
	journal_pack(spool->dir,
		(spool->appends - MIN(spool->appends, LAG_APPENDS)) / BUCKET_APPENDS, &e);
}

/* A failure here costs only speed, and a later call tries again. */
void
upkeep(struct spool *spool, unsigned patience)
{
	bool urgent = patience == 0, based, stuck;
	struct error e;
	int lock;

	if (!lags(spool, patience) || geteuid() != spool->owner)
		return;
	lock = openat(spool->dir, "locks/upkeep", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
	stuck = lock == -1 || flock(lock, LOCK_EX | LOCK_NB) == -1;
	based = snapshot_peek(spool);
	if ((stuck && !urgent ? lags_far(spool) : lags(spool, patience)) &&
		(based || urgent || rebase(spool, &e) == 0))
		renew(spool);
	close_quietly(lock);
}

void
spool_upkeep(struct spool *spool)
{
	upkeep(spool, 1);
}
