#include "site/early.h"
#include "describe/notes.h"
#include "model/job.h"
#include "model/share.h"

/* A run that was started this recently, and has been reported as ended, vouches for its node. */
#define VOUCHES_FOR (50 * MILLISECOND)

/* Returns a flag for each node, or NULL if none would be set. */
static bool *
brisk_nodes(const struct state *state, usec_t now)
{
	bool *brisk = NULL;

	for (row_t row = state_run_count(state); row > 0; row--) {
		const struct run *run = state_run(state, row);

		if (run->started < now - VOUCHES_FOR || run->started > now)
			break;
		if (!run->result.ran)
			continue;
		if (brisk == NULL)
			brisk = xcalloc(state_node_count(state), sizeof *brisk);
		brisk[run->head] = true;
	}
	return brisk;
}

/* A wide run has more to lose than to gain, and mail about a start is its node's to send. */
static bool
only_share(const struct state *state, const struct record *start, struct share *share,
	struct pool *pool)
{
	const char *notes = state_text(state, job_find(state, start->job)->notes);
	const char *rest = start->shares;

	return note_get(pool, notes, "mail") == NULL && share_next(&rest, state, share) &&
		empty(rest);
}

void
starts_claim_early(const struct state *state, struct record *records, size_t count, usec_t now)
{
	bool *brisk = count > 0 ? brisk_nodes(state, now) : NULL;
	struct pool pool = { 0 };
	struct share share;

	for (size_t i = 0; brisk != NULL && i < count; i++)
		if (records[i].type == RECORD_START &&
			only_share(state, &records[i], &share, &pool))
			records[i].claimed = brisk[share.node];
	free(brisk);
	pool_free(&pool);
}
