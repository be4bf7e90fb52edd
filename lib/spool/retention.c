#include <sys/stat.h>

#include "base/directory.h"
#include "base/ranges.h"
#include "model/job.h"
#include "model/settings.h"
#include "spool/body.h"
#include "spool/journal.h"
#include "spool/private.h"
#include "spool/retention.h"

/* History is trimmed a quarter at a time, so five checkpoints span all that is kept. */
enum { STEPS = 4, CHECKPOINTS_KEPT = STEPS + 1 };

/* A body that no job names may belong to a submit or a step that is under way. */
#define ORPHAN_AGE DAY
#define LEAST_INTERVAL SECOND

static int
newest_first(const void *a, const void *b)
{
	usec_t first = (*(const struct job *const *)a)->ended,
	       second = (*(const struct job *const *)b)->ended;

	return (first < second) - (first > second);
}

/* The time before which all ended but the newest finished jobs, of so much weight. */
static usec_t
cutoff_for(const struct state *state, uint64_t kept)
{
	const struct job **jobs = NULL;
	size_t count = 0, newer = 0;
	usec_t cutoff;

	if (state->root.finished <= kept)
		return 0;
	for (row_t row = 1; row <= state_job_count(state); row++)
		if (!job_live(state_job(state, row)))
			*PUSH(jobs, count) = state_job(state, row);
	if (count > 0)
		qsort(jobs, count, sizeof *jobs, newest_first);
	/* A job that straddles the limit stays, so that no large array is dropped at once. */
	for (uint64_t weight = 0; newer < count && weight < kept; newer++)
		weight += job_weight(jobs[newer]);
	cutoff = newer < count ? jobs[newer]->ended + 1 : 0;
	free(jobs);
	return cutoff;
}

/* The tokens of all jobs' bodies, in order. Free them. */
static struct numbers
bodies_named(const struct state *state)
{
	struct numbers tokens = { xcalloc(state_job_count(state) + 1, sizeof(uint64_t)), 0 };

	for (row_t row = 1; row <= state_job_count(state); row++)
		tokens.number[tokens.count++] =
			strtoull(state_text(state, state_job(state, row)->body), NULL, 16);
	qsort(tokens.number, tokens.count, sizeof *tokens.number, compare_u64);
	return tokens;
}

static bool
among(const struct numbers *tokens, const char *name)
{
	uint64_t token = strtoull(name, NULL, 16);

	return token_valid(name) &&
		bsearch(&token, tokens->number, tokens->count, sizeof token, compare_u64) != NULL;
}

static bool
is_orphan(const struct spool *spool, const char *path, usec_t now)
{
	struct stat info;

	return fstatat(spool->dir, path, &info, AT_SYMLINK_NOFOLLOW) == 0 &&
		now - usec_of(info.st_mtim) > ORPHAN_AGE;
}

/* Ages are judged against a file just written, so by the file system's own clock. */
static void
bodies_sweep(const struct spool *spool, const struct numbers *before, usec_t now)
{
	struct numbers named = bodies_named(&spool->state);
	struct error e;

	for (unsigned i = 0; i < BODY_FOLDERS; i++) {
		struct words names = { 0 };
		struct pool pool = { 0 };

		directory_list(spool->dir, body_folder(i).text, &names, &pool, &e);
		for (size_t j = 0; j < names.count; j++) {
			const char *name = names.word[j], *path;

			if (among(&named, name))
				continue;
			path = pool_printf(&pool, "%s/%s", body_folder(i).text, name);
			if (among(before, name) || is_orphan(spool, path, now))
				unlinkat(spool->dir, path, 0);
		}
		pool_free(&pool);
	}
	free(named.number);
}

static int
journal_trim(int spool, struct error *e)
{
	struct numbers checkpoints, packs = { 0 };
	int rc = journal_list(spool, CHECKPOINT_PREFIX, "", &checkpoints, e);

	if (rc == 0 && checkpoints.count >= CHECKPOINTS_KEPT &&
		(rc = journal_list(spool, "", ".pack", &packs, e)) == 0) {
		size_t oldest = checkpoints.count - CHECKPOINTS_KEPT;

		for (size_t i = 0; i < oldest; i++)
			unlinkat(spool, checkpoint_path(checkpoints.number[i]).text, 0);
		for (size_t i = 0; i < packs.count &&
			packs.number[i] < checkpoints.number[oldest] / BUCKET_APPENDS;
			i++)
			unlinkat(spool, bucket_path(packs.number[i], ".pack").text, 0);
	}
	free(checkpoints.number);
	free(packs.number);
	return rc;
}

static int
forget(struct spool *spool, usec_t before, struct error *e)
{
	struct record record = { .type = RECORD_FORGET, .when = MAX(before, 0) };
	struct numbers bodies = bodies_named(&spool->state);
	struct stat written;
	int rc = -1;

	if (spool_append(spool, &record, 1, NULL, e) == 0) {
		upkeep(spool, 0); /* others wait for this, rather than fold the record */
		rc = checkpoint_write(spool, e);
	}
	if (rc == 0 && fstatat(spool->dir, checkpoint_path(spool->appends).text, &written, 0) == 0)
		bodies_sweep(spool, &bodies, usec_of(written.st_mtim));
	free(bodies.number);
	return rc == -1 || journal_trim(spool->dir, e) == -1 ? -1 : 1;
}

int
retention_enforce(struct spool *spool, usec_t now, struct error *e)
{
	const struct state *state = &spool->state;
	usec_t keep = setting_number(state, "history.keep"), since = now - state->root.forgot_at;
	uint64_t most = setting_number(state, "history.max_jobs"), finished = state->root.finished;
	/* What had to stay last time must not make it due again at once. */
	bool crowded = finished > MAX(most, state->root.remembered) + most / STEPS;
	bool aged = since > MAX(keep / STEPS, LEAST_INTERVAL) &&
		(finished > 0 || state->root.records > state->root.site_stamp + BUCKET_APPENDS);

	return crowded || aged ? forget(spool, MAX(now - keep, cutoff_for(state, most)), e) : 0;
}
