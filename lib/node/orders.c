#include <xxhash.h>

#include "model/settings.h"
#include "node/orders.h"

#define ORDER(out, ...) entry_format(out, (struct entry){ __VA_ARGS__ })

void
orders_heading(struct buf *out, const struct host *host, const struct state *state,
	const struct share *share)
{
	const struct run *run = state_run(state, share->run);
	const struct job *job = state_job(state, run->job);
	usec_t late = share->joined == run->id ? 0 : clock_now() - run->started;
	struct pool pool = { 0 };
	const char *name = pool_printf(&pool, "creel-%u.%s", job->id, token_new().text);

	ORDER(out, ENTRY_JOB, .value = { job->id, run->task, job->uid }, .text = host->incarnation);
	ORDER(out, ENTRY_ROLE, .value = { share_leads(state, share), job->each_node, late },
		.text = pool_printf(&pool, "%s/%s", host->tmp, name));
	ORDER(out, ENTRY_CGROUP,
		.text = host->cgroup ? pool_printf(&pool, "%s/%s", host->cgroup, name) : "");
	pool_free(&pool);
}

uint64_t
run_size_mark(const struct run *run)
{
	const uint64_t parts[] = { run->nodes, run->cores, run->resized };

	return XXH3_64bits(parts, sizeof parts) | 1;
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
	const struct share *share)
{
	struct buf cpus = { 0 };

	if (!host_shared(host, state))
		machine_cpus(&host->machine, state_node(state, share->node)->has.cores,
			&share->chosen, &cpus);
	ORDER(out, ENTRY_SHARE, .value = { share->mem }, .text = cpus.data);
	buf_free(&cpus);
}

static void
order_errands(struct buf *out, const struct tenancy *tenancy, const struct host *host,
	const struct state *state, const struct run *run)
{
	const struct logbook *book = &tenancy->book;
	uint64_t known = book->chore_count > 0 ? book->chores[book->chore_count - 1].record
					       : tenancy->joined;
	const struct errand **fresh = NULL;
	size_t count = 0;

	EACH_LINKED (errand, errand, state, run->last_errand, previous) {
		if (errand->id <= known)
			break;
		if (errand->signal != 0 || list_has(state_text(state, errand->nodes), host->node))
			*PUSH(fresh, count) = errand;
	}
	while (count-- > 0)
		ORDER(out, ENTRY_ERRAND, .value = { fresh[count]->id, fresh[count]->signal },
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
	usec_t limit;

	if (tenancy->size == 0)
		ORDER(out, ENTRY_DAEMON, .value = { getpid() });
	if (book->ending)
		return;
	if (book->headed && !same(book->incarnation, host->incarnation)) {
		ORDER(out, ENTRY_STOP, .value = { JOB_LOST }, .text = "its node was rebooted");
		return;
	}
	if (run == NULL || run->stop != JOB_QUEUED) {
		ORDER(out, ENTRY_STOP, .value = { run != NULL ? run->stop : JOB_CANCELLED });
		return;
	}
	limit = state_job(state, run->job)->limit;
	if (tenancy->size == 0 || limit != book->limit)
		ORDER(out, ENTRY_LIMIT,
			.value = { limit, setting_number(state, "scheduler.kill_grace") });
	if (tenancy->size != run_size_mark(run))
		order_share(out, host, state, share);
	if (tenancy->decided)
		entry_format(out, tenancy->decision);
	else if (!book->go && !gated(spool, share))
		ORDER(out, .kind = ENTRY_GO);
	order_errands(out, tenancy, host, state, run);
}
