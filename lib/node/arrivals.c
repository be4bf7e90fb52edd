#include "node/arrivals.h"

/* So long, a run is taken to be busy starting. */
#define START_UP (3 * MILLISECOND)

/* No command starts on a claim or a grant that a power cut could still undo. */
static bool
may_admit(const struct tenancies *tenancies, const struct host *host, struct spool *spool,
	const struct share *share)
{
	const struct state *state = &spool->state;
	struct error e;

	if (share_leads(state, share))
		return !tenancies_have_strays(tenancies, host) &&
			spool_make_durable(spool, &e) == 0;
	return !state_job(state, state_run(state, share->run)->job)->each_node ||
		spool_make_durable(spool, &e) == 0;
}

/* Where slots outnumber processors, runs that all start at once only slow each other down. */
static bool
has_hands_full(const struct tenancies *tenancies, const struct host *host)
{
	usec_t now = clock_steady();
	size_t starting = 0;

	for (size_t i = 0; i < tenancies->count; i++)
		starting += tenancies->all[i].hand.pid != 0 &&
			now - tenancies->all[i].arrived < START_UP;
	return starting > host->machine.processor_count;
}

usec_t
arrivals_admit(struct tenancies *tenancies, const struct host *host, struct spool *spool,
	const struct node *node)
{
	const struct state *state = &spool->state;
	const struct share **newest_first = NULL;
	usec_t again = FOREVER;
	size_t count = 0;

	tenancies->in_line = 0;
	if (!host_is_node(host, state, node))
		return FOREVER;
	EACH_SHARE_ON (share, state, node) {
		const struct run *run = state_run(state, share->run);

		if (!share->leaving && run->claimed && run->stop == JOB_QUEUED &&
			tenancy_of(tenancies, state, share) == NULL)
			*PUSH(newest_first, count) = share;
	}
	while (count > 0 && !has_hands_full(tenancies, host)) {
		const struct share *share = newest_first[--count];

		if (may_admit(tenancies, host, spool, share))
			tenancy_admit(tenancies, host, spool, share);
		else
			again = clock_steady() + TENANCY_RETRY;
	}
	free(newest_first);
	tenancies->in_line = count;
	return count > 0 ? clock_steady() + START_UP : again;
}
