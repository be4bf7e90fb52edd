/* Random records: mostly ones that could be accepted, often stale, sometimes forged. */
#ifndef CREEL_T_RECORDS_H
#define CREEL_T_RECORDS_H

#include <unistd.h>

#include "check.h"
#include "model/apply.h"
#include "model/job.h"
#include "model/rows.h"
#include "model/share.h"

enum { NODES = 5, CORES = 4, GPUS = 2, MEM = 8, LICENCES = 3 };

static void
begin(struct state *state)
{
	state_init(state);
	apply(state, &(struct record){ RECORD_SPOOL, .uid = geteuid() });
}

static void
through_checkpoint(struct state *state)
{
	struct buf text = { 0 };
	struct error e;

	state_format(&text, state);
	state_free(state);
	state_init(state);
	CHECK(state_parse(state, text.data, &e) == 0);
	buf_free(&text);
}

static const char *
any_node(struct pool *pool)
{
	return pool_printf(pool, "n%u", below(NODES));
}

/* Chosen without a look at what is free, so that apply() alone keeps them apart. */
static const char *
any_shares(const struct state *state, struct pool *pool, unsigned count)
{
	struct buf list = { 0 };

	for (unsigned i = 0; i < count && state_node_count(state) > 0; i++) {
		struct share share = { below(state_node_count(state)), 1 + below(2),
			.mem = below(5), .gpus = below(3) == 0 ? 1 << below(GPUS + 1) : 0,
			.exclusive = below(15) == 0 };

		for (unsigned first = below(CORES), core = 0; core < share.cores; core++)
			coreset_add(&share.chosen, first + core);
		share.resources[0] = below(3);
		share_format(&list, state, &share);
	}
	return buf_keep(&list, pool);
}

static const char *
any_text(struct pool *pool)
{
	static const char awkward[] = "%\\ =\nM-^0x&#;";
	char *text = pool_alloc(pool, 8, 1);

	for (int i = 0; i < 7; i++)
		text[i] = below(2) ? awkward[below(sizeof awkward - 1)] : (char)below(256);
	return text;
}

static struct spec
any_spec(const struct state *state, struct pool *pool)
{
	static const char *const conditions[] = { "any", "ok", "fail", "start" };
	bool elastic = below(2);

	return (struct spec){
		.name = any_text(pool),
		.request = elastic ? "place=scatter nodes=4 select=1:ncpus=1" : "select=1:ncpus=1",
		.array = below(4) == 0 ? "1-5:2,8" : "",
		.throttle = below(3),
		.after = below(5) == 0 ? pool_printf(pool, "%s:%u", conditions[below(4)],
						 state->root.last_job - below(3))
				       : "",
		.key = below(6) == 0 ? pool_printf(pool, "key%u", below(9)) : "",
		.digest = below(2) ? UINT64_MAX : 7,
		.priority = -(int)below(3),
		.offers = elastic ? 1 + below(2) : OFFERS_NONE,
		.hold = below(12) == 0,
		.rerun = below(3) == 0,
	};
}

static const struct job *
any_job(const struct state *state)
{
	unsigned skip = below(state->root.live_jobs.count + 1), count = state_job_count(state);

	EACH_LIVE_JOB (job, state)
		if (skip-- == 0)
			return job;
	return count > 0 ? state_job(state, 1 + below(count)) : NULL;
}

static const struct run *
any_run(const struct state *state)
{
	unsigned skip = below(state->root.live_runs.count + 1), count = state_run_count(state);

	EACH_LIVE_RUN (run, state)
		if (skip-- == 0)
			return run;
	return count > 0 ? state_run(state, 1 + below(count)) : NULL;
}

static void
about_a_run(struct record *record, const struct state *state, struct pool *pool)
{
	const struct run *run = any_run(state);
	row_t change;

	if (run == NULL)
		return;
	record->run = run->id;
	record->count = 1;
	record->cites = state->root.records - below(3);
	record->nodes =
		below(2) ? pool_strdup(pool, state_text(state, run->nodes)) : any_node(pool);
	record->result = (struct result){ JOB_DONE + below(5), below(2), .ran = true };
	change = record->type == RECORD_GRANT || below(5) == 0 ? run->request : run->offer;
	if (record->type >= RECORD_GRANT && record->type <= RECORD_RETRACT)
		record->cites = change != 0 && record->type != RECORD_WITHDRAW
			? state_change(state, change)->id
			: 0;
	if (record->type == RECORD_CLAIM || (record->type == RECORD_SHRINK && below(3) == 0))
		record->node = pool_strdup(pool, node_name(state, run->head));
	if (record->type == RECORD_GRANT || (record->type == RECORD_OFFER && below(2)))
		record->shares = any_shares(state, pool, 1);
	if (record->type == RECORD_SHRINK && below(2))
		record->nodes = "";
}

static void
about_a_job(struct record *record, const struct state *state, struct pool *pool)
{
	const struct job *job = any_job(state);

	record->spec = any_spec(state, pool);
	if (job == NULL || record->type == RECORD_SUBMIT)
		return;
	record->job = job->id;
	record->cites = job->stamp - (below(10) == 0);
	record->task = task_index(state, job, below(job->tasks));
	record->tasks = below(3) == 0 ? "3-8" : "";
	record->signal = 10;
	record->shares = any_shares(state, pool, 1 + below(2));
}

static void
about_a_node(struct record *record, const struct state *state, struct pool *pool)
{
	const struct node *node = node_find(state, record->node = any_node(pool));

	record->cites = node != NULL ? node->hello : 0;
	record->value = below(12) == 0 ? "rebooted" : "boot";
	record->hardware = (struct hardware){ CORES, 1, GPUS, false, MEM };
	record->resources = pool_printf(pool, "licences=%d", LICENCES);
}

static struct record
any_record(const struct state *state, struct pool *pool)
{
	static const uint8_t weights[RECORD_TYPES] = { [RECORD_NODE] = 3,
		[RECORD_FORGET] = 1,
		[RECORD_DRAIN] = 1,
		[RECORD_RESUME] = 6,
		[RECORD_HELLO] = 12,
		[RECORD_DOWN] = 3,
		[RECORD_LOSE] = 4,
		[RECORD_SUBMIT] = 14,
		[RECORD_ALTER] = 3,
		[RECORD_HOLD] = 2,
		[RECORD_RELEASE] = 4,
		[RECORD_CANCEL] = 5,
		[RECORD_SIGNAL] = 3,
		[RECORD_REQUEUE] = 4,
		[RECORD_ABORT] = 2,
		[RECORD_START] = 70,
		[RECORD_CLAIM] = 20,
		[RECORD_STEP] = 3,
		[RECORD_END] = 14,
		[RECORD_CLEAN] = 30,
		[RECORD_GROW] = 8,
		[RECORD_GRANT] = 20,
		[RECORD_WITHDRAW] = 4,
		[RECORD_SHRINK] = 6,
		[RECORD_OFFER] = 30,
		[RECORD_ACCEPT] = 8,
		[RECORD_DECLINE] = 4,
		[RECORD_EXPIRE] = 4,
		[RECORD_RETRACT] = 3 };
	struct record record = { .at = (state->root.records + 1) * SECOND,
		.uid = below(20) == 0 ? 4242 : geteuid() };

	do
		record.type = below(RECORD_TYPES);
	while (below(70) >= weights[record.type]);
	if (record.type == RECORD_FORGET)
		record.when = below(2) ? FOREVER : record.at / 2;
	else if (record.type < RECORD_SUBMIT)
		about_a_node(&record, state, pool);
	else if (record.type <= RECORD_START)
		about_a_job(&record, state, pool);
	else
		about_a_run(&record, state, pool);
	return record;
}

#endif
