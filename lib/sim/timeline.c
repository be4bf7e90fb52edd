#include "sim/timeline.h"
#include "model/job.h"
#include "spool/spool.h"

static void
tenancy_add(struct timeline *t, const struct state *state, const struct run *run)
{
	const struct job *job = state_job(state, run->job);

	if (!report_covers(t->report, state, job->user, job->queue))
		return;
	*PUSH(t->tenancies, t->tenancy_count) = (struct tenancy){ .run = run->id,
		.job = job->id,
		.uid = job->uid,
		.id = job->array ? pool_printf(&t->pool, "%u[%u]", job->id, run->task)
				 : pool_printf(&t->pool, "%u", job->id),
		.name = pool_strdup(&t->pool, state_text(state, job->name)) };
}

/* Cores that are not told apart are drawn from the first. */
static void
open_bars(struct timeline *t, struct tenancy *tenancy, const struct share *share, usec_t at)
{
	uint32_t end = coreset_end(&share->chosen);

	for (uint32_t core = 0; core < MAX(end, 1); core++) {
		uint32_t first = core;

		while (coreset_has(&share->chosen, core))
			core++;
		if (core == first && end > 0)
			continue;
		*PUSH(t->bars, t->bar_count) = (struct bar){ at, FOREVER, share->node, first,
			end > 0 ? core - first : share->cores, share->cores, tenancy - t->tenancies,
			tenancy->last_bar };
		tenancy->last_bar = t->bar_count;
	}
}

static void
follow_run(struct timeline *t, const struct state *state, struct tenancy *tenancy, usec_t at)
{
	const struct run *run = run_find(state, tenancy->run);
	bool *drawn = xcalloc(state_node_count(state), sizeof *drawn);

	for (size_t i = tenancy->last_bar; i != 0; i = t->bars[i - 1].previous) {
		struct bar *bar = &t->bars[i - 1];
		const struct share *share = run != NULL ? run_share(state, run, bar->node) : NULL;

		if (bar->to != FOREVER)
			continue;
		if (run == NULL)
			bar->to = bar->from;
		else if (share != NULL && share->cores == bar->share_cores)
			drawn[bar->node] = true;
		else
			bar->to = run->state == JOB_RUNNING ? at : run->result.ended;
	}
	if (run != NULL)
		EACH_SHARE_OF (share, state, run)
			if (share->leaving == 0 && share->cores > 0 && !drawn[share->node])
				open_bars(t, tenancy, share, at);
	free(drawn);
}

static void
observe(void *context, const struct state *state, const struct record *record,
	const struct verdict *verdict)
{
	struct timeline *t = context;
	uint64_t id = record->type == RECORD_START ? verdict->id : record->run;
	struct tenancy *tenancy;

	if (verdict->ruling != ACCEPTED)
		return;
	if (record->type == RECORD_START)
		tenancy_add(t, state, run_find(state, id));
	if (record->type == RECORD_GRANT || record->type == RECORD_EXPIRE ||
		record->type == RECORD_ACCEPT)
		id = state_run(state, change_find(state, record->cites)->run)->id;
	if (t->tenancy_count > 0 &&
		(tenancy = bsearch(
			 &id, t->tenancies, t->tenancy_count, sizeof *tenancy, compare_u64)))
		follow_run(t, state, tenancy, record->at);
}

static void
clip(struct timeline *t, const struct state *state)
{
	size_t kept = 0;

	/* A run can also end by a record that does not name it, such as the loss of a node. */
	for (size_t i = 0; i < t->bar_count; i++)
		if (t->bars[i].to == FOREVER && t->tenancies[t->bars[i].tenancy].last_bar != 0) {
			follow_run(t, state, &t->tenancies[t->bars[i].tenancy], t->report->until);
			t->tenancies[t->bars[i].tenancy].last_bar = 0;
		}
	for (size_t i = 0; i < t->bar_count; i++) {
		struct bar bar = t->bars[i];

		bar.from = MAX(bar.from, t->report->since);
		bar.to = MIN(bar.to, t->report->until);
		if (bar.from < bar.to)
			t->bars[kept++] = bar;
	}
	t->bar_count = kept;
}

int
report_svg(FILE *stream, const struct report *report, struct error *e)
{
	struct timeline timeline = { .report = report };
	struct spool spool;
	int status = spool_replay(&spool, observe, &timeline, e);

	if (status != -1) {
		clip(&timeline, &spool.state);
		timeline_draw(stream, &timeline, &spool.state);
	}
	spool_close(&spool);
	free(timeline.bars);
	free(timeline.tenancies);
	pool_free(&timeline.pool);
	return status;
}
