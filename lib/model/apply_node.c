/* Rules for whether a node takes work: drains, and its daemon coming and going. */
#include "model/rules.h"

struct verdict
apply_drain(const struct act *act)
{
	const struct record *record = act->record;
	struct node *node;

	/* Undoing its own drain must not let creel undo an operator's. */
	if (node_drained(act->node, record->at) && act->node->drain_key == 0 && !empty(record->key))
		return VOID(TOO_LATE, "it is drained already");
	node = edit_node(act->state, act->node);
	node->drain_key =
		node->drained && node->drain_key == 0 ? 0 : text_keep(act->state, record->key);
	node->drained = true;
	node->drain_at = record->when;
	node->drain_reason = text_keep(act->state, record->reason);
	offers_review(act);
	return ACCEPT;
}

struct verdict
apply_resume(const struct act *act)
{
	const char *key = act->record->key;
	struct node *node;

	if (!act->node->drained)
		return VOID(TOO_LATE, "it is not drained");
	if (!empty(key) && !same(state_text(act->state, act->node->drain_key), key))
		return VOID(TOO_LATE, "it is drained for another reason");
	node = edit_node(act->state, act->node);
	node->drained = false;
	node->drain_at = node->drain_reason = node->drain_key = 0;
	return ACCEPT;
}

/* apply() does this for the job that a record names, and these name only a node. */
static void
job_struck(const struct act *act, const struct job *job)
{
	index_job(act->state, job);
	mention_add(act, job, NULL);
}

static const struct run *
first_unclaimed(const struct state *state, const struct node *node)
{
	EACH_SHARE_ON (share, state, node)
		if (!state_run(state, share->run)->claimed)
			return state_run(state, share->run);
	return NULL;
}

struct verdict
apply_down(const struct act *act)
{
	struct state *state = act->state;
	struct node *node;

	if (!act->node->up || act->record->cites != act->node->hello)
		return VOID(TOO_LATE, "the node has been heard from, or is down already");
	node = edit_node(state, act->node);
	node->up = false;
	node->down_reason = text_keep(state, act->record->reason);
	/* What was never claimed never ran, so it can safely go elsewhere. */
	for (const struct run *run; (run = first_unclaimed(state, node)) != NULL;) {
		run_end(act, run, (struct result){ .state = JOB_QUEUED }, "a node went down");
		job_struck(act, state_job(state, run->job));
	}
	EACH_SHARE_ON (share, state, node)
		job_struck(act, state_job(state, state_run(state, share->run)->job));
	offers_review(act);
	return ACCEPT;
}

static void
run_lose_share(
	const struct act *act, const struct run *run, const struct share *share, const char *reason)
{
	struct state *state = act->state;
	const struct job *job = state_job(state, run->job);

	if (run->state == JOB_RUNNING && share->node == run->head) {
		run_end(act, run, (struct result){ .state = JOB_LOST }, reason);
	} else if (share->leaving == 0) {
		bool elastic = job->offers != OFFERS_NONE || job->each_node;

		if (!elastic && run->stop == JOB_QUEUED)
			run_stop(act, run, JOB_LOST, reason);
		share_take_back(act, share);
		run_recount(act, run);
		run_shrank(act, run);
	}
	share_free(act, share);
	job_struck(act, job);
}

/* An unclaimed run has lost nothing: it can still be claimed. */
static void
node_lose_runs(const struct act *act, const char *how)
{
	const struct state *state = act->state;
	char *reason = xasprintf("node %s %s", state_text(state, act->node->name), how);

	for (row_t row = act->node->first_share; row != 0;) {
		const struct share *share = state_share(state, row);

		row = share->next_on_node;
		if (state_run(state, share->run)->claimed)
			run_lose_share(act, state_run(state, share->run), share, reason);
	}
	free(reason);
}

struct verdict
apply_lose(const struct act *act)
{
	if (act->node->up || act->record->cites != act->node->hello)
		return VOID(TOO_LATE, "the node is not down");
	if (act->node->alps)
		return VOID(REFUSED, "ALPS may still hold it; see creel-alps-release --force");
	node_lose_runs(act, "was lost");
	return ACCEPT;
}

struct verdict
apply_hello(const struct act *act)
{
	struct node *node;

	if (act->node->alps)
		return VOID(REFUSED, "a node that ALPS runs has no daemon");
	node = edit_node(act->state, act->node);
	if (!same(state_text(act->state, node->boot), act->record->value))
		node_lose_runs(act, "was rebooted");
	node->up = true;
	node->hello = act->number;
	node->down_reason = 0;
	node->boot = text_keep(act->state, act->record->value);
	node->detected = act->record->hardware;
	hardware_settle(act, node);
	return ACCEPT;
}
