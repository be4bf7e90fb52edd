/* Giving shares to runs, taking them back and freeing them. Only this changes a node's use. */
#include "model/rules.h"

const char *
shares_obstacle(const struct state *state, const struct run *run, const char *shares, usec_t now,
	uint32_t *count)
{
	bool *taken = xcalloc(state_node_count(state), sizeof *taken);
	const char *obstacle = NULL;
	struct share share;

	if (run != NULL)
		EACH_SHARE_OF (held, state, run)
			taken[held->node] = true;
	for (*count = 0; obstacle == NULL && share_next(&shares, state, &share); ++*count) {
		const struct node *node = state_node(state, share.node);

		if (!node_open(node, now))
			obstacle = "a node is down or drained";
		else if (taken[share.node])
			obstacle = "the job has one of the nodes already";
		else if (!share_fits(node, &node->used, &share))
			obstacle = "the nodes were needed for another job";
		taken[share.node] = true;
	}
	free(taken);
	if (obstacle == NULL && (*shares != '\0' || *count == 0))
		return "the shares are malformed";
	return obstacle;
}

row_t
share_give(const struct act *act, const struct run *run, struct share share, row_t after)
{
	struct state *state = act->state;
	struct node *node = edit_node(state, state_node(state, share.node));
	row_t row = state->root.free_shares, *link;

	if (row != 0)
		state->root.free_shares = state_share(state, row)->next_of_run;
	else
		row = share_row(state, new_share(state));
	link = after != 0 ? &edit_share(state, state_share(state, after))->next_of_run
			  : &edit_run(state, run)->first_share;
	share.run = run_row(state, run);
	if (share.joined == 0)
		share.joined = act->number;
	share.next_of_run = *link;
	share.next_on_node = node->first_share;
	if (node->first_share != 0)
		edit_share(state, state_share(state, node->first_share))->previous_on_node = row;
	*link = node->first_share = row;
	*edit_share(state, state_share(state, row)) = share;
	share_add(&node->used, &share);
	edit_user_of(state, state_job(state, run->job))->cores += share.cores;
	return row;
}

void
shares_give(const struct act *act, const struct run *run, const char *shares)
{
	row_t last = 0;

	if (run->first_share == 0)
		index_holding(act->state, run, 1);
	EACH_SHARE_OF (held, act->state, run)
		last = share_row(act->state, held);
	for (struct share share; share_next(&shares, act->state, &share);)
		last = share_give(act, run, share, last);
	run_recount(act, run);
	offers_review(act);
}

void
share_take_back(const struct act *act, const struct share *share)
{
	if (share->leaving == 0)
		edit_share(act->state, share)->leaving = act->number;
}

void
share_free(const struct act *act, const struct share *share)
{
	struct state *state = act->state;
	struct node *node = edit_node(state, state_node(state, share->node));
	struct run *run = edit_run(state, state_run(state, share->run));
	row_t row = share_row(state, share), *link;

	if (share->previous_on_node != 0)
		edit_share(state, state_share(state, share->previous_on_node))->next_on_node =
			share->next_on_node;
	else
		node->first_share = share->next_on_node;
	if (share->next_on_node != 0)
		edit_share(state, state_share(state, share->next_on_node))->previous_on_node =
			share->previous_on_node;
	for (link = &run->first_share; *link != row;)
		link = &edit_share(state, state_share(state, *link))->next_of_run;
	*link = share->next_of_run;
	share_subtract(&node->used, share);
	edit_user_of(state, state_job(state, run->job))->cores -= share->cores;
	*edit_share(state, share) = (struct share){ .next_of_run = state->root.free_shares };
	state->root.free_shares = row;
	if (run->first_share == 0) {
		index_holding(state, run, -1);
		run_conclude(act, run);
	}
}

void
run_charge(struct state *state, const struct run *run, usec_t until)
{
	struct run *charged = edit_run(state, run);

	if (until > run->resized) {
		charged->core_seconds +=
			(uint64_t)run->cores * (until / SECOND - run->resized / SECOND);
		charged->resized = until;
	}
}

void
run_recount(const struct act *act, const struct run *run)
{
	struct state *state = act->state;
	struct run *totals = edit_run(state, run);
	struct buf names = { 0 };

	run_charge(state, run, act->record->at);
	index_holding(state, run, -1);
	totals->mem = totals->node_count = totals->cores = totals->gpus = 0;
	EACH_SHARE_OF (share, state, run) {
		if (share->leaving != 0 || share_is_login(state, share))
			continue;
		buf_join(&names, ',', node_name(state, share->node));
		totals->node_count++;
		totals->cores += share->cores;
		totals->gpus += __builtin_popcountll(share->gpus);
		totals->mem += share->mem;
	}
	index_holding(state, run, 1);
	totals->nodes = text_keep(state, buf_text(&names));
	buf_free(&names);
}

const struct share *
share_named(const struct state *state, const struct run *run, const char *name)
{
	const struct node *node = node_find(state, name);

	return node != NULL ? run_share(state, run, node_row(state, node)) : NULL;
}
