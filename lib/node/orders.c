#include <xxhash.h>

#include "model/settings.h"
#include "node/dialect.h"
#include "node/orders.h"

uint64_t
run_size_mark(const struct state *state, const struct run *run)
{
	const char *nodes = state_text(state, run->nodes);

	return XXH64(nodes, strlen(nodes), run->resized + run->cores) | 1;
}

bool
run_is_whole(const struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);

	EACH_SHARE_OF (share, state, run)
		if (!share->leaving && !state_node(state, share->node)->up)
			return false;
	return run->node_count >= job->min_nodes && run->cores >= job->cores;
}

/* Whether the command must wait to hear how the prologues of other nodes went. */
static bool
gated(const struct spool *spool, const struct share *share)
{
	const struct run *run = state_run(&spool->state, share->run);

	return spool->conf.prologue != NULL && share_leads(&spool->state, share) &&
		(run->node_count > 1 || !run_is_whole(&spool->state, run));
}

static void
order_share(struct buf *out, const struct host *host, const struct state *state,
	const struct share *share, bool first)
{
	bool awaited = !first || state_run(state, share->run)->node_count > 1;
	struct buf cpus = { 0 };

	if (!host_crowded(host, state))
		machine_cpus(&host->machine, state_node(state, share->node)->has.cores,
			&share->chosen, &cpus);
	ENTRY(out, ENTRY_SHARE, .value = { share->mem, awaited }, .text = cpus.data);
	buf_free(&cpus);
}

static void
order_errands(struct buf *out, const struct tenancy *tenancy, const struct host *host,
	const struct state *state, const struct run *run)
{
	uint64_t known = MAX(tenancy->book.last_errand, tenancy->joined);
	const struct errand **fresh = NULL;
	size_t count = 0;

	EACH_LINKED (errand, errand, state, run->last_errand, previous) {
		if (errand->id <= known)
			break;
		if (errand->signal != 0 || list_has(state_text(state, errand->nodes), host->node))
			*PUSH(fresh, count) = errand;
	}
	while (count-- > 0)
		ENTRY(out, ENTRY_ERRAND, .value = { fresh[count]->id, fresh[count]->signal },
			.text = state_text(state, fresh[count]->token));
	free(fresh);
}

void
orders_due(struct buf *out, const struct tenancy *tenancy, const struct host *host,
	const struct spool *spool)
{
	const struct state *state = &spool->state;
	const struct share *share = tenancy->share;
	const struct logbook *book = &tenancy->book;
	const struct run *run = share != NULL ? state_run(state, share->run) : NULL;
	const struct job *job;

	if (tenancy->size == 0)
		ENTRY(out, ENTRY_DAEMON, .value = { getpid() });
	if (book->ending)
		return;
	if (host_outlived(host, book->incarnation)) {
		ENTRY(out, ENTRY_STOP, .value = { JOB_LOST }, .text = "its node was rebooted");
		return;
	}
	if (run == NULL || run->stop != JOB_QUEUED) {
		ENTRY(out, ENTRY_STOP, .value = { run != NULL ? run->stop : JOB_CANCELLED });
		return;
	}
	job = state_job(state, run->job);
	if (tenancy->size == 0 || job->limit != book->limit)
		ENTRY(out, ENTRY_LIMIT,
			.value = { job->limit, setting_number(state, "scheduler.kill_grace"),
				job->warn_before, job->warn_signal });
	if (dialect_cpu_limit(state, job) != book->cpu_limit)
		ENTRY(out, ENTRY_CPU, .value = { dialect_cpu_limit(state, job) });
	if (tenancy->size != run_size_mark(state, run))
		order_share(out, host, state, share, book->shares == 0);
	if (tenancy->decided)
		entry_format(out, tenancy->decision);
	else if (!book->go && !gated(spool, share))
		ENTRY(out, .kind = ENTRY_GO);
	order_errands(out, tenancy, host, state, run);
}
