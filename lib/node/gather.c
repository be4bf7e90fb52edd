#include "node/gather.h"
#include "node/orders.h"
#include "spool/settled.h"

/* One slow node holds back the freeing of the others for no longer than this. */
#define PATIENCE SECOND
/* In place of a count of the nodes that are. */
#define ALL_READY UINT32_MAX

static void
follow(struct gathering *gathering, uint64_t run)
{
	for (size_t i = 0; i < gathering->count; i++)
		if (gathering->runs[i].run == run)
			return;
	PUSH(gathering->runs, gathering->count)->run = run;
}

void
gather_follow(struct gathering *gathering, const struct state *state, const struct node *node)
{
	EACH_SHARE_ON (share, state, node)
		if (share->next_of_run && share_leads(state, share))
			follow(gathering, state_run(state, share->run)->id);
}

/* Returns whether the run is still worth following. */
static bool
gather_clean(struct gathering *gathering, struct followed *followed, const struct spool *spool,
	struct report *report)
{
	const struct run *run = run_find(&spool->state, followed->run);
	usec_t now = clock_steady();
	bool patient = followed->patience == 0 || now < followed->patience;
	struct record record;

	if (run == NULL || !run_awaits_clean(&spool->state, run))
		return false;
	if (followed->patience == 0 || !patient)
		followed->patience = now + PATIENCE;
	if (status_clean_record(spool, run, patient, &record, &report->pool))
		report_add(report, record);
	gathering->waiting = true;
	gathering->due = MIN(gathering->due, followed->patience);
	return true;
}

static void
decide(struct tenancy *tenancy, struct entry decision)
{
	tenancy->decision = decision;
	tenancy->decided = true;
}

/*
 * A node whose prologue fails leaves the run, and only then stops being busy. So once all
 * are ready, the state is looked at once more, after a sync.
 */
static void
gather_prologues(struct gathering *gathering, struct tenancy *tenancy, const struct spool *spool,
	const struct run *run)
{
	if (!run_is_whole(&spool->state, run))
		decide(tenancy,
			(struct entry){ ENTRY_STOP,
				.value = { tenancy->book.each_node ? JOB_FAILED : JOB_QUEUED },
				.text = "one of its nodes failed before it began" });
	else if (tenancy->others_ready == ALL_READY)
		decide(tenancy, (struct entry){ .kind = ENTRY_GO });
	else if (status_all_settled(spool, run, run->id, &tenancy->others_ready))
		tenancy->others_ready = ALL_READY;
	if (tenancy->others_ready == ALL_READY)
		gathering->due = 0;
}

static void
gather_commands(struct tenancy *tenancy, const struct spool *spool, const struct run *run)
{
	const struct state *state = &spool->state;
	struct entry stop = { ENTRY_STOP, .value = { JOB_DONE } };
	struct node_status status = { 0 };
	bool working = false;
	struct error no_news;

	EACH_SHARE_OF (share, state, run) {
		const char *node = node_name(state, share->node);
		struct presence part;

		if (share->leaving || share_leads(state, share))
			continue;
		working = status_read(spool, node, &status, &no_news) == -1 ||
			!status_settled(&status, run->id, share->joined);
		part = status_presence(&status, run->id);
		if ((working = working || part.working))
			break;
		if (part.status != 0 && stop.text == NULL)
			stop = (struct entry){ ENTRY_STOP, .value = { JOB_FAILED, part.status },
				.text = pool_printf(&tenancy->book.pool, "failed on %s", node) };
	}
	status_free(&status);
	if (!working)
		decide(tenancy, stop);
}

void
gather(struct gathering *gathering, struct tenancies *tenancies, const struct spool *spool,
	struct report *report)
{
	gathering->waiting = false;
	gathering->due = FOREVER;
	for (size_t i = gathering->count; i-- > 0;)
		if (!gather_clean(gathering, &gathering->runs[i], spool, report))
			gathering->runs[i] = gathering->runs[--gathering->count];
	for (size_t i = 0; i < tenancies->count; i++) {
		struct tenancy *tenancy = &tenancies->all[i];
		const struct logbook *book = &tenancy->book;
		const struct run *run;

		if (!book->leads || book->ending || tenancy->decided ||
			(book->go && !book->exited) ||
			(run = run_find(&spool->state, tenancy->run)) == NULL)
			continue;
		if (book->go)
			gather_commands(tenancy, spool, run);
		else
			gather_prologues(gathering, tenancy, spool, run);
		gathering->waiting = true;
		if (tenancy->decided)
			gathering->due = 0;
	}
}

void
gather_free(struct gathering *gathering)
{
	free(gathering->runs);
	*gathering = (struct gathering){ 0 };
}
