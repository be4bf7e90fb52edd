/* Rules for resizing. A request or offer is pending until one record settles it for good. */
#include "model/rules.h"

static const char *const settled_as[] = {
	[OUTCOME_MADE] = "it has already taken effect",
	[OUTCOME_WITHDRAWN] = "it was withdrawn",
	[OUTCOME_DECLINED] = "it was declined",
	[OUTCOME_EXPIRED] = "it expired",
	[OUTCOME_RETRACTED] = "it was taken back",
};

static struct change *
change_open(const struct act *act, enum change_kind kind, uint32_t count)
{
	struct change *change = new_change(act->state);
	struct run *run = edit_run(act->state, act->run);

	change->id = act->number;
	change->run = run_row(act->state, run);
	change->kind = kind;
	change->count = count;
	change->made = act->record->at;
	change->deadline = act->record->when;
	*(kind == CHANGE_REQUEST ? &run->request : &run->offer) = change_row(act->state, change);
	act->state->root.pending_offers += kind != CHANGE_REQUEST;
	return change;
}

void
change_settle(const struct act *act, const struct change *change, enum outcome outcome,
	const char *reason)
{
	struct change *settled = edit_change(act->state, change);

	settled->outcome = outcome;
	settled->reason = text_keep(act->state, reason);
	settled->settled = act->record->at;
	settled->settled_by = act->number;
	act->state->root.pending_offers -= change->kind != CHANGE_REQUEST;
}

static void
change_name_shares(struct state *state, const struct change *change, const char *shares)
{
	struct buf names = { 0 };

	edit_change(state, change)->shares = text_keep(state, shares);
	for (struct share share; share_next(&shares, state, &share);)
		buf_join(&names, ',', node_name(state, share.node));
	edit_change(state, change)->nodes = text_keep(state, buf_text(&names));
	buf_free(&names);
}

/* Why the run cannot give up these nodes, or NULL. Counts them. */
static const char *
release_obstacle(const struct act *act, const char *nodes, uint32_t *count)
{
	struct pool pool = { 0 };
	struct words names = words_split(&pool, nodes, ",");
	bool *named = pool_alloc(&pool, state_node_count(act->state), sizeof *named);
	const char *obstacle = names.count == 0 ? "no node is named" : NULL;

	for (size_t i = 0; obstacle == NULL && i < names.count; i++) {
		const struct share *share = share_named(act->state, act->run, names.word[i]);

		if (share == NULL)
			obstacle = "the job does not hold that node";
		else if (share->node == act->run->head)
			obstacle = "a job cannot give up its first node";
		else if (named[share->node])
			obstacle = "a node is named twice";
		else
			named[share->node] = true;
	}
	if (obstacle == NULL)
		obstacle = reservation_obstacle(act->state, act->run, named);
	*count = names.count;
	pool_free(&pool);
	return obstacle;
}

static void
release_nodes(const struct act *act, const char *nodes)
{
	struct pool pool = { 0 };
	struct words names = words_split(&pool, nodes, ",");

	for (size_t i = 0; i < names.count; i++)
		share_take_back(act, share_named(act->state, act->run, names.word[i]));
	pool_free(&pool);
	run_recount(act, act->run);
}

static struct verdict
change_make(const struct act *act, const struct change *change)
{
	change_settle(act, change, OUTCOME_MADE, "");
	if (change->kind == CHANGE_SHRINK_OFFER)
		release_nodes(act, state_text(act->state, change->nodes));
	else
		shares_give(act, act->run, state_text(act->state, change->shares));
	return ACCEPT;
}

struct verdict
apply_grow(const struct act *act)
{
	if (!run_going(act->run))
		return VOID(REFUSED, NOT_GOING);
	if (run_request(act->state, act->run) != NULL)
		return VOID(REFUSED, "it already has a pending request");
	if (act->record->count == 0 || act->record->count >= state_node_count(act->state))
		return VOID(REFUSED, "the cluster does not have that many more nodes");
	change_open(act, CHANGE_REQUEST, act->record->count);
	return ACCEPT;
}

struct verdict
apply_grant(const struct act *act)
{
	const struct record *record = act->record;
	const char *obstacle;
	uint32_t count;

	if (act->change->outcome != OUTCOME_PENDING)
		return VOID(TOO_LATE, settled_as[act->change->outcome]);
	if ((obstacle = shares_obstacle(
		     act->state, act->run, record->shares, record->at, &count)) != NULL)
		return VOID(TOO_LATE, obstacle);
	if (act->change->kind != CHANGE_REQUEST || count != act->change->count)
		return VOID(REFUSED, "that is not what was asked for");
	change_name_shares(act->state, act->change, record->shares);
	return change_make(act, act->change);
}

struct verdict
apply_withdraw(const struct act *act)
{
	const struct state *state = act->state;
	const struct change *request = act->record->cites ? change_find(state, act->record->cites)
		: act->run->request                       ? state_change(state, act->run->request)
							  : NULL;

	if (request == NULL || request->kind != CHANGE_REQUEST ||
		request->run != run_row(state, act->run))
		return VOID(REFUSED, "it has no pending request");
	if (request->outcome == OUTCOME_MADE)
		return (struct verdict){ TOO_LATE, "the request was already granted",
			.id = request->id };
	if (request->outcome != OUTCOME_PENDING)
		return (struct verdict){ REFUSED, "it has no pending request", .id = request->id };
	change_settle(act, request, OUTCOME_WITHDRAWN, "");
	return (struct verdict){ ACCEPTED, NULL, .id = request->id };
}

/* The highest cores leave as a share of their own, which is freed once it is clean. */
static struct verdict
shrink_cores(const struct act *act)
{
	const struct share *share = share_named(act->state, act->run, act->record->node);
	struct share part = { .cores = act->record->count, .leaving = act->number };
	struct state *state = act->state;
	struct share *kept;

	if (share == NULL)
		return VOID(REFUSED, "the job does not hold that node");
	if (share_on_alps(state, share))
		return VOID(REFUSED, ALPS_SPLIT);
	if (part.cores == 0 || part.cores >= share->cores)
		return VOID(REFUSED, "a job must keep a core on each of its nodes");
	part.node = share->node;
	part.joined = share->joined;
	part.exclusive = share->exclusive;
	for (uint32_t core = coreset_end(&share->chosen), left = part.cores; core > 0 && left > 0;
		core--)
		if (coreset_has(&share->chosen, core - 1)) {
			coreset_add(&part.chosen, core - 1);
			left--;
		}
	kept = edit_share(state, share);
	share_subtract(kept, &part);
	kept->ranks = MIN(kept->ranks, kept->cores);
	share_subtract(&edit_node(state, state_node(state, part.node))->used, &part);
	edit_user_of(state, act->job)->cores -= part.cores;
	share_give(act, act->run, part, share_row(state, kept));
	run_recount(act, act->run);
	return ACCEPT;
}

/* The nodes that joined last go first. */
static struct verdict
shrink_count(const struct act *act)
{
	uint32_t seen = 0, count = act->record->count;

	if (count == 0 || count >= act->run->node_count)
		return VOID(REFUSED, "a job cannot give up its first node");
	if (!reservations_end_at(act->state, act->run, act->run->node_count - count))
		return VOID(REFUSED, ALPS_SPLIT);
	EACH_SHARE_OF (share, act->state, act->run)
		if (share->leaving == 0 && !share_is_login(act->state, share) &&
			++seen > act->run->node_count - count)
			share_take_back(act, share);
	run_recount(act, act->run);
	run_shrank(act, act->run);
	return ACCEPT;
}

struct verdict
apply_shrink(const struct act *act)
{
	const char *obstacle;
	uint32_t count;

	if (!run_going(act->run))
		return VOID(REFUSED, NOT_GOING);
	if (!empty(act->record->node))
		return shrink_cores(act);
	if (empty(act->record->nodes))
		return shrink_count(act);
	if ((obstacle = release_obstacle(act, act->record->nodes, &count)) != NULL)
		return VOID(REFUSED, obstacle);
	release_nodes(act, act->record->nodes);
	run_shrank(act, act->run);
	return ACCEPT;
}

void
run_shrank(const struct act *act, const struct run *run)
{
	const struct change *offer = run_offer(act->state, run);

	if (offer != NULL && offer->kind == CHANGE_SHRINK_OFFER)
		change_settle(act, offer, OUTCOME_RETRACTED, "the job has fewer nodes now");
}

static const char *
growth_obstacle(const struct act *act, const struct run *run, const char *shares, uint32_t *count)
{
	const char *obstacle = shares_obstacle(act->state, run, shares, act->record->at, count);

	if (obstacle == NULL &&
		run->node_count + *count > state_job(act->state, run->job)->max_nodes)
		return "the job would have more nodes than it can use";
	return obstacle;
}

struct verdict
apply_offer(const struct act *act)
{
	const struct record *record = act->record;
	bool grow = !empty(record->shares);
	const char *obstacle;
	struct change *offer;
	uint32_t count;

	if (act->job->offers == OFFERS_NONE)
		return VOID(REFUSED, "the job takes no offers");
	if (!run_going(act->run) || run_offer(act->state, act->run) != NULL)
		return VOID(TOO_LATE, "the job is not running, or has an offer already");
	obstacle = grow ? growth_obstacle(act, act->run, record->shares, &count)
			: release_obstacle(act, record->nodes, &count);
	if (obstacle != NULL)
		return VOID(TOO_LATE, obstacle);
	if (!grow && act->run->node_count - count < act->job->min_nodes)
		return VOID(TOO_LATE, "the job would have fewer nodes than it needs");
	offer = change_open(act, grow ? CHANGE_GROW_OFFER : CHANGE_SHRINK_OFFER, count);
	if (grow)
		change_name_shares(act->state, offer, record->shares);
	else
		offer->nodes = text_keep(act->state, record->nodes);
	return grow && act->job->offers == OFFERS_ACCEPT ? change_make(act, offer) : ACCEPT;
}

void
offers_review(const struct act *act)
{
	const struct state *state = act->state;

	if (state->root.pending_offers == 0)
		return;
	EACH_LIVE_RUN (run, state) {
		const struct change *offer = run_offer(state, run);
		const char *obstacle;
		uint32_t count;

		if (offer != NULL && offer->kind == CHANGE_GROW_OFFER &&
			(obstacle = growth_obstacle(
				 act, run, state_text(state, offer->shares), &count)) != NULL)
			change_settle(act, offer, OUTCOME_RETRACTED, obstacle);
	}
}

/* Why the record's subject is not an offer that is still open, as a verdict. */
static struct verdict
offer_open(const struct act *act)
{
	if (act->change->kind == CHANGE_REQUEST)
		return VOID(REFUSED, "no such offer");
	if (act->change->outcome != OUTCOME_PENDING)
		return VOID(TOO_LATE, settled_as[act->change->outcome]);
	return ACCEPT;
}

static bool
offer_binding(const struct act *act)
{
	return act->job->offers == OFFERS_ACCEPT;
}

/* An open offer can always be taken: offers_review retracts it as soon as it cannot. */
struct verdict
apply_accept(const struct act *act)
{
	struct verdict open = offer_open(act);

	return open.ruling == ACCEPTED ? change_make(act, act->change) : open;
}

struct verdict
apply_decline(const struct act *act)
{
	struct verdict open = offer_open(act);

	if (open.ruling != ACCEPTED)
		return open;
	if (offer_binding(act))
		return VOID(REFUSED, "a job submitted with --offers accept cannot decline");
	change_settle(act, act->change, OUTCOME_DECLINED, "");
	return ACCEPT;
}

struct verdict
apply_expire(const struct act *act)
{
	struct verdict open = offer_open(act);

	if (open.ruling != ACCEPTED)
		return open;
	if (offer_binding(act))
		return change_make(act, act->change);
	change_settle(act, act->change, OUTCOME_EXPIRED, "");
	return ACCEPT;
}

struct verdict
apply_retract(const struct act *act)
{
	if (act->change->outcome != OUTCOME_PENDING)
		return VOID(TOO_LATE, settled_as[act->change->outcome]);
	change_settle(act, act->change, OUTCOME_RETRACTED, act->record->reason);
	return ACCEPT;
}
