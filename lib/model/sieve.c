/* Choosing jobs by their tags. */
#include <fnmatch.h>

#include "base/text.h"
#include "model/index.h"

/* Reading so many tags costs about as much as reading one job's row. */
enum { TAGS_PER_ROW = 32 };

bool
name_matches(const char *pattern, const char *name)
{
	return pattern == NULL || same(pattern, name) || fnmatch(pattern, name, 0) == 0;
}

/* The longest stretch of a pattern, before any bracket, that a name must hold as it stands. */
static char *
pattern_clue(const char *pattern, struct pool *pool)
{
	struct words stretches =
		words_split(pool, pool_strndup(pool, pattern, strcspn(pattern, "[\\")), "*?");
	char *clue = "";

	for (size_t i = 0; i < stretches.count; i++)
		if (strlen(stretches.word[i]) > strlen(clue))
			clue = stretches.word[i];
	return clue;
}

/* strstr takes several times as long to get ready. */
static bool
name_holds(const char *name, const char *clue)
{
	size_t matched = 0;

	while (clue[matched] != '\0' && name[matched] != '\0') {
		if (name[matched] == clue[matched]) {
			matched++;
		} else {
			name++;
			matched = 0;
		}
	}
	return clue[matched] == '\0';
}

static int
oldest_first(const void *a, const void *b)
{
	const struct job *x = *(const struct job *const *)a, *y = *(const struct job *const *)b;

	return (x > y) - (x < y);
}

/* A few live jobs may lie far apart in a long history. */
static bool
live_list_is_quicker(const struct state *state, const struct sieve *sieve)
{
	const struct row_list *live = &state->root.live_jobs;

	return (sieve->kinds & ~KINDS_OF(STATES_LIVE)) == 0 &&
		live->count < (state_job_count(state) - live->first) / TAGS_PER_ROW;
}

/* What a sieve asks of names, in the order that turns most away soonest. */
struct name_test {
	const char *pattern, *clue;
	bool exact;
	uint16_t hash;
};

static bool
name_passes(const struct name_test *test, const struct state *state, const struct tag *tag)
{
	if (test->exact ? tag->name_hash != test->hash
			: !name_holds(state_text(state, tag->name), test->clue))
		return false;
	return name_matches(test->pattern, state_text(state, tag->name));
}

static size_t
sieve_size(const struct state *state, const struct sieve *sieve)
{
	size_t size = 0;

	for (uint32_t i = 0; i < state_cohort_count(state); i++)
		if (sieve->cohorts == NULL || sieve->cohorts[i])
			size += cohort_size(state_cohort(state, i), sieve->kinds);
	return size;
}

const struct job **
jobs_sift(const struct state *state, const struct sieve *sieve, size_t *count)
{
	struct pool pool = { 0 };
	const struct sieve by = *sieve; /* a copy stays in registers */
	const char *clue = pattern_clue(by.name ?: "", &pool);
	const struct name_test names = { by.name, clue, by.name != NULL && same(clue, by.name),
		text_hash(clue) };
	const struct tag *tags = state_tag(state, 1);
	bool listed = live_list_is_quicker(state, sieve);
	row_t row = listed ? state->root.live_jobs.last : state_job_count(state);
	size_t most = sieve_size(state, sieve), first = most;
	const struct job **jobs = xreallocarray(NULL, most + 1, sizeof *jobs);

	/* From the newest back, until as many as the cohorts count have been seen. */
	for (size_t left = most; left > 0;
		row = listed ? state_job(state, row)->previous_live : row - 1) {
		const struct tag *tag = &tags[row - 1];

		if (!(by.kinds >> tag->kind & 1) ||
			(by.cohorts != NULL && !by.cohorts[tag->cohort]))
			continue;
		left--;
		if (by.name == NULL || name_passes(&names, state, tag))
			jobs[--first] = state_job(state, row);
	}
	pool_free(&pool);
	*count = most - first;
	memmove(jobs, jobs + first, *count * sizeof *jobs);
	if (listed) /* a job that was requeued stands at the list's end */
		qsort(jobs, *count, sizeof *jobs, oldest_first);
	return jobs;
}
