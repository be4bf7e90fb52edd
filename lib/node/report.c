#include <xxhash.h>

#include "model/job.h"
#include "model/share.h"
#include "node/orders.h"
#include "node/report.h"

struct record *
report_add(struct report *report, struct record record)
{
	struct record *added = PUSH(report->records, report->count);

	*added = record;
	return added;
}

static void
report_end(struct report *report, const struct host *host, uint64_t run, struct result result,
	const char *reason)
{
	report_add(report,
		(struct record){ .type = RECORD_END,
			.run = run,
			.result = result,
			.reason = reason,
			.nodes = host->node });
}

static void
report_tenancy(struct report *report, struct tenancy *tenancy, const struct host *host,
	const struct state *state, const struct node *node)
{
	const struct logbook *book = &tenancy->book;

	/* An operator's reason is not overwritten. */
	if (book->drain != NULL && !tenancy->drained &&
		(!node_drained(node, clock_now()) || node->drain_key))
		report_add(report,
			(struct record){
				.type = RECORD_DRAIN, .node = host->node, .reason = book->drain });
	tenancy->drained = book->drain != NULL;
	/* What a reboot cut short is settled by the hello. */
	if (!book->done || tenancy->share == NULL ||
		(host_outlived(host, book->incarnation) &&
			(!book->leads || book->result.state == JOB_LOST)))
		return;
	if (book->leads)
		report_end(report, host, tenancy->run, book->result, book->reason);
	else if (state_run(state, tenancy->share->run)->stop == JOB_QUEUED)
		report_add(report,
			(struct record){
				.type = RECORD_SHRINK, .run = tenancy->run, .nodes = host->node });
}

static void
report_health(struct report *report, struct health *health, const struct host *host,
	const struct state *state, const struct node *node)
{
	bool ours = node->drained && same(state_text(state, node->drain_key), HEALTH_DRAIN);
	const char *fault = health->fault.text;
	struct record record = { .node = host->node, .key = HEALTH_DRAIN };

	if (!health->fresh)
		return;
	health->fresh = false;
	if (empty(fault) && ours) {
		record.type = RECORD_RESUME;
		report_add(report, record);
	} else if (!empty(fault) && !node->drained) {
		record.type = RECORD_DRAIN;
		record.reason = fault;
		report_add(report, record);
	}
}

/* For the runs that begin here, and have no logbook. */
static void
report_arrivals(struct report *report, const struct tenancies *tenancies, const struct host *host,
	const struct state *state, const struct node *node)
{
	bool open = !tenancies_have_strays(tenancies, host);

	EACH_SHARE_ON (share, state, node) {
		const struct run *run = state_run(state, share->run);

		if (!share_leads(state, share) || (run->claimed && run->stop == JOB_QUEUED) ||
			tenancy_of(tenancies, state, share) != NULL)
			continue;
		if (run->stop != JOB_QUEUED)
			report_end(
				report, host, run->id, (struct result){ .state = run->stop }, NULL);
		else if (open)
			report_add(report,
				(struct record){
					.type = RECORD_CLAIM, .run = run->id, .node = host->node });
	}
}

static struct presence
presence_of(const struct tenancy *tenancy)
{
	const struct logbook *book = &tenancy->book;
	const struct result *result = &book->result;
	struct presence part = { .run = tenancy->run,
		.working = book->each_node && !book->exited,
		.status = result->signal != 0 ? 128 + result->signal : result->exit };

	if (book->exited && !result->ran)
		part.status = STATUS_NEVER_RAN;
	if (tenancy->share != NULL) {
		part.busy = tenancy->behind || book->shares_taken < book->shares || book->ending;
	} else {
		part.busy = !book->done;
		part.cpu_time = result->cpu_time;
		part.peak_mem = result->peak_mem;
	}
	return part;
}

/* Being busy is never news: a reader of the older status waits just the same. */
static void
describe_tenancy(struct report *report, struct tenancy *tenancy, const struct state *state)
{
	const struct run *run = run_find(state, tenancy->run);
	struct presence part = presence_of(tenancy);
	uint64_t facts[] = { tenancy->share != NULL, part.working, 0, 0 }, told;

	if (!tenancy->held || run == NULL ||
		(tenancy->share != NULL && run->node_count == 1 && tenancy->book.shares <= 1 &&
			!tenancy->behind))
		return;
	*PUSH(report->status.runs, report->status.count) = part;
	facts[2] = run_size_mark(state, run);
	facts[3] = run->state;
	told = XXH3_64bits(facts, sizeof facts);
	if (!part.busy && told != tenancy->told)
		report->news = true;
	tenancy->told = part.busy ? 0 : told;
}

static void
compose_status(struct report *report, struct tenancies *tenancies, const struct state *state,
	const struct node *node)
{
	uint64_t leaving = report->told_leaving;

	report->status.acted = state->root.records;
	report->status.count = 0;
	for (size_t i = 0; i < tenancies->count; i++)
		describe_tenancy(report, &tenancies->all[i], state);
	EACH_SHARE_ON (share, state, node) {
		if (tenancy_of(tenancies, state, share) != NULL)
			continue;
		leaving = MAX(leaving, share->leaving);
		if (!share->leaving)
			*PUSH(report->status.runs, report->status.count) =
				(struct presence){ state_run(state, share->run)->id, .busy = true };
	}
	report->news = report->news || leaving > report->told_leaving;
	report->told_leaving = leaving;
}

void
report_compose(struct report *report, struct tenancies *tenancies, struct health *health,
	const struct host *host, const struct state *state, const struct node *node)
{
	for (size_t i = 0; i < tenancies->count; i++)
		report_tenancy(report, &tenancies->all[i], host, state, node);
	report_health(report, health, host, state, node);
	if (host_is_node(host, state, node))
		report_arrivals(report, tenancies, host, state, node);
	if ((!report->greeted || !node->up) && node->configured && health->known &&
		!tenancies_have_strays(tenancies, host)) {
		report_add(report,
			(struct record){ .type = RECORD_HELLO,
				.node = host->node,
				.hardware = host->machine.hardware,
				.value = host->incarnation });
		report->greeted = report->news = true;
	}
	compose_status(report, tenancies, state, node);
}

void
report_clear(struct report *report)
{
	report->count = 0;
	pool_free(&report->pool);
}

void
report_free(struct report *report)
{
	report_clear(report);
	free(report->records);
	status_free(&report->status);
	*report = (struct report){ 0 };
}
