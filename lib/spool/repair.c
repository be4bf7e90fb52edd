#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include "base/directory.h"
#include "base/units.h"
#include "model/job.h"
#include "model/rows.h"
#include "spool/journal.h"
#include "spool/private.h"
#include "spool/repair.h"

static void
overlook(void *context, const struct state *state, const struct record *record,
	const struct verdict *verdict)
{
	(void)context, (void)state, (void)record, (void)verdict;
}

/* In a child, since a wrong snapshot can hold anything. */
static bool
snapshot_agrees(struct spool *spool)
{
	struct state replayed = spool->state;
	uint64_t appends = spool->appends;
	pid_t child = fork();
	struct error e;
	int status = 0;

	if (child != 0)
		return child == -1 || waitpid(child, &status, 0) == -1 || status == 0;
	alarm(600);
	spool->state = (struct state){ 0 };
	if (!snapshot_load(spool, 0, appends))
		_exit(0);
	spool_fold(spool, appends, NULL, &e);
	_exit(!state_same(&replayed, &spool->state));
}

/* Only a snapshot can show that the last appends are gone. */
static bool
end_is_there(struct spool *spool, struct error *e)
{
	snapshot_peek(spool);
	if (spool_sync(spool, e) == -1)
		return false;
	(void)error_set(e, "%s and what followed it are missing", append_path(spool->appends).text);
	return spool->snapshot.appends <= spool->appends;
}

int
spool_verify(struct spool *spool, struct error *e)
{
	if (spool_replay(spool, overlook, NULL, e) == -1)
		return errno == EBADMSG ? JOURNAL_DAMAGED : -1;
	if (snapshot_agrees(spool))
		return end_is_there(spool, e) ? SPOOL_SOUND : JOURNAL_DAMAGED;
	(void)error_set(e, "the snapshot in cache differs from the journal");
	return CACHE_WRONG;
}

int
cache_discard(const struct spool *spool, struct error *e)
{
	return tree_remove(spool->dir, "cache", e);
}

/* Keeps the numbers of later records, and of later jobs, what they were. */
static void
stand_in(struct state *state, const char *line, const char *end, struct salvage *salvage)
{
	struct record record = { RECORD_SPOOL, clock_now(), state->root.owner,
		.spec = { "lost-record", .request = "select=1:ncpus=1", .hold = true } };

	if (memmem(line, end - line, " submit ", 8) != NULL ||
		memmem(line, end - line, " request=", 9) != NULL)
		record.type = RECORD_SUBMIT;
	apply(state, &record);
	salvage->lost++;
}

/* Applies the lines of a file but for its first few appends. */
static void
file_salvage(struct state *state, struct buf *text, uint64_t skip, struct salvage *salvage)
{
	char *limit = text->data + text->length, *end;
	uint64_t index = 0, count = 0;
	struct record record;
	struct token id;
	struct error e;

	for (char *line = text->data; line < limit; line = end + 1) {
		bool whole = (end = memchr(line, '\n', limit - line)) != NULL, sound;
		uint64_t found, of;

		end = whole ? end : limit;
		if ((sound = whole && frame_line_check(line, end, &found, &of))) {
			index = found;
			count = of;
		} else {
			index++;
		}
		if (skip > 0)
			skip -= index >= count;
		else if (!sound || frame_next(&line, &record, &id, &e) == -1)
			stand_in(state, sound ? end : line, end, salvage);
		else
			apply(state, &record);
	}
	/* A file that was cut short, perhaps to nothing. */
	for (; skip == 0 && index < MAX(count, 1); index++)
		stand_in(state, limit, limit, salvage);
}

static void
journal_salvage(struct spool *spool, uint64_t end, struct salvage *salvage)
{
	struct buf text = { 0 };
	uint64_t missing = 0;
	struct error e;

	for (uint64_t number = spool->appends; number < end;) {
		uint64_t skip = number % BUCKET_APPENDS;

		buf_resize(&text, 0);
		if (file_read(spool->dir, append_path(number).text, INT32_MAX, &text, &e) == 0) {
			skip = 0;
			number++;
		} else if (file_read(spool->dir, bucket_path(number / BUCKET_APPENDS, ".pack").text,
				   INT32_MAX, &text, &e) == 0) {
			number += BUCKET_APPENDS - skip;
		} else {
			missing++;
			number++;
			continue;
		}
		for (; missing > 0; missing--)
			stand_in(&spool->state, text.data, text.data, salvage);
		file_salvage(&spool->state, &text, skip, salvage);
	}
	buf_free(&text);
}

/* Whatever looks as if it had not started may have: so that nothing runs twice, it must not. */
static void
doubtful_stop(struct state *state, struct salvage *salvage)
{
	struct record record = { RECORD_END, clock_now(), state->root.owner,
		.result.state = JOB_LOST, .reason = "the journal was damaged" };

	for (row_t row = state->root.live_runs.first; row != 0;) {
		const struct run *run = state_run(state, row);

		row = run->next_live;
		record.run = run->id;
		if (!run->claimed)
			apply(state, &record);
	}
	record.type = RECORD_HOLD;
	EACH_LIVE_JOB (job, state) {
		record.job = job->id;
		if (job->waiting > 0 && !job->held)
			salvage->held += apply(state, &record).ruling == ACCEPTED;
	}
}

/* Moves all that comes before the new checkpoint out of the journal. */
static int
old_set_aside(const struct spool *spool, struct salvage *salvage, struct error *e)
{
	struct words names = { 0 };
	struct pool pool = { 0 };
	int rc;

	snprintf(salvage->kept_in, sizeof salvage->kept_in, "damaged.%s", token_new().text);
	rc = mkdirat(spool->dir, salvage->kept_in, 0755) == -1
		? error_sys(e, "make %s", salvage->kept_in)
		: directory_list(spool->dir, "journal", &names, &pool, e);
	for (size_t i = 0; rc == 0 && i < names.count; i++) {
		const char *path = pool_printf(&pool, "journal/%s", names.word[i]),
			   *at = names.word[i];
		uint64_t bucket;

		if (digits_scan(&at, &bucket) ? bucket >= spool->appends / BUCKET_APPENDS
					      : same(path, checkpoint_path(spool->appends).text))
			continue;
		if (renameat(spool->dir, path, spool->dir,
			    path_join(&pool, salvage->kept_in, names.word[i])) == -1)
			rc = error_sys(e, "move %s", path);
	}
	pool_free(&pool);
	return rc == -1 ? -1 : directory_sync(spool->dir, "journal", e);
}

/* Stops every writer, and finds the first bucket that was never used. */
static int
journal_close(const struct spool *spool, uint64_t *unused, struct error *e)
{
	struct numbers buckets, packs = { 0 };
	int rc = journal_list(spool->dir, "", "", &buckets, e);

	if (rc == 0)
		rc = journal_list(spool->dir, "", ".pack", &packs, e);
	*unused = packs.count > 0 ? packs.number[packs.count - 1] + 1 : 1;
	for (size_t i = 0; rc == 0 && i < buckets.count; i++) {
		rc = tree_remove(spool->dir, bucket_path(buckets.number[i], "/drafts").text, e);
		*unused = MAX(*unused, buckets.number[i] + 1);
	}
	free(buckets.number);
	free(packs.number);
	return rc;
}

int
journal_repair(struct spool *spool, struct salvage *salvage, struct error *e)
{
	uint64_t unused, again;
	struct error stop;

	*salvage = (struct salvage){ 0 };
	/* The second look finds a bucket that a writer made during the first. */
	if (journal_close(spool, &again, e) == -1 || journal_close(spool, &unused, e) == -1)
		return -1;
	spool->observer = NULL;
	spool_rewind(spool);
	checkpoint_load(spool, &stop);
	snapshot_load(spool, spool->appends, UINT64_MAX);
	if (spool_fold(spool, UINT64_MAX, NULL, &stop) == -1 && errno != EBADMSG)
		return error_set(e, "%s", stop.text);
	if (spool->appends == 0) {
		apply(&spool->state,
			&(struct record){
				RECORD_SPOOL, clock_now(), spool->owner, .shared = spool->shared });
		spool->appends = 1;
	}
	unused = MAX(unused, spool->appends / BUCKET_APPENDS + 1);
	journal_salvage(spool, unused * BUCKET_APPENDS, salvage);
	if (salvage->lost > 0)
		doubtful_stop(&spool->state, salvage);
	spool->appends = unused * BUCKET_APPENDS;
	if (checkpoint_write(spool, e) == -1 || bucket_create(spool->dir, unused, e) == -1 ||
		cache_discard(spool, e) == -1)
		return -1;
	spool_ring(spool, BELL_JOURNAL);
	return old_set_aside(spool, salvage, e);
}
