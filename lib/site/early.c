#include "site/early.h"
#include "client/mail.h"
#include "model/job.h"
#include "model/share.h"
#include "node/linger.h"

enum life { UNKNOWN, SURE, DOUBTFUL };

/* A short run that has only just been reported as ended vouches for its node. */
static void
note_brisk_nodes(enum life *life, const struct state *state)
{
	usec_t now = clock_now();

	for (row_t row = state_run_count(state); row > 0; row--) {
		const struct run *run = state_run(state, row);

		if (run->started < now - SHORT_RUN || run->started > now)
			break;
		if (run->result.ran)
			life[run->head] = SURE;
	}
}

/* A wide run has more to lose than to gain, and mail about a start is its node's to send. */
static bool
only_share(const struct state *state, const struct record *start, struct share *share)
{
	const char *rest = start->shares;

	return !job_may_want_mail(state, job_find(state, start->job)) &&
		share_next(&rest, state, share) && empty(rest);
}

void
starts_claim_early(const struct spool *spool, struct record *records, size_t count)
{
	const struct state *state = &spool->state;
	enum life *life;
	struct share share;

	if (count == 0)
		return;
	life = xcalloc(state_node_count(state), sizeof *life);
	note_brisk_nodes(life, state);
	for (size_t i = 0; i < count; i++) {
		if (records[i].type != RECORD_START || !only_share(state, &records[i], &share))
			continue;
		if (life[share.node] == UNKNOWN)
			life[share.node] = host_serves(spool, share.node) ? SURE : DOUBTFUL;
		records[i].claimed = life[share.node] == SURE;
	}
	free(life);
}
