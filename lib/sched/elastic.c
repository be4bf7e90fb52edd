/* Offers: nodes are asked back for jobs that wait, and what nobody waits for is handed out. */
#include "base/text.h"
#include "model/alps.h"
#include "model/share.h"
#include "sched/planner.h"

/* After an offer that was not taken, or a resize of the job's own, in offer timeouts. */
#define BACK_OFF 6

/* The order in which shares are counted on. */
enum { LEAVING, ASKED_FOR, MUST_GO, MAY_GO };

static bool
takes_offers(const struct planner *p, const struct run *run)
{
	return state_job(p->state, run->job)->offers != OFFERS_NONE && run->claimed &&
		run_going(run);
}

uint32_t
run_surplus(const struct planner *p, const struct run *run)
{
	uint32_t least = MAX(state_job(p->state, run->job)->min_nodes, 1);

	least = MAX(least, reservation_first_size(p->state, run));
	return takes_offers(p, run) && run->node_count > least ? run->node_count - least : 0;
}

/* Whether the run is to be left in peace from this kind of offer. */
static bool
resting(struct planner *p, const struct run *run, enum change_kind kind)
{
	const struct change *last = run->offer ? state_change(p->state, run->offer) : NULL;
	usec_t since = 0;

	if (last != NULL && last->kind == kind &&
		(last->outcome == OUTCOME_DECLINED || last->outcome == OUTCOME_EXPIRED))
		since = last->settled;
	if (kind == CHANGE_GROW_OFFER && run->resized > MAX(run->started, last ? last->settled : 0))
		since = run->resized;
	if (since == 0 || since + BACK_OFF * p->rules.offer_timeout <= p->now)
		return false;
	plan_wake(p, since + BACK_OFF * p->rules.offer_timeout);
	return true;
}

static void
retract(struct planner *p, const struct change *offer, const char *reason)
{
	plan_add(
		p, (struct record){ .type = RECORD_RETRACT, .cites = offer->id, .reason = reason });
}

/* The run's offer, unless it is settled or this pass lets it expire. */
static const struct change *
open_offer(const struct planner *p, const struct run *run, enum change_kind kind)
{
	const struct change *offer = run_offer(p->state, run);

	return offer != NULL && offer->kind == kind && offer->deadline > p->now ? offer : NULL;
}

void
offers_expire(struct planner *p)
{
	EACH_LIVE_RUN (run, p->state) {
		const struct change *offer = run_offer(p->state, run);

		if (offer != NULL && offer->deadline <= p->now)
			plan_add(p, (struct record){ .type = RECORD_EXPIRE, .cites = offer->id });
		else if (offer != NULL)
			plan_wake(p, offer->deadline);
	}
}

static void
offer_make(struct planner *p, const struct run *run, const char *shares, const char *nodes)
{
	usec_t deadline = p->now + p->rules.offer_timeout;

	plan_add(p,
		(struct record){ .type = RECORD_OFFER,
			.run = run->id,
			.when = deadline,
			.shares = shares,
			.nodes = nodes });
	plan_wake(p, deadline);
}

/* Wants up to so many of the run's drained nodes back. */
static void
want_drained(struct planner *p, const struct run *run, uint32_t left, bool *wanted)
{
	EACH_SHARE_OF (share, p->state, run) {
		const struct node *node = state_node(p->state, share->node);

		if (left == 0 || !node->drained || node->alps || share->node == run->head ||
			share->leaving != 0)
			continue;
		if (node->drain_at > p->now) {
			plan_wake(p, node->drain_at);
		} else {
			wanted[share_row(p->state, share)] = true;
			left--;
		}
	}
}

/* Runs give up the nodes that joined last, and those that are furthest above their least first. */
static void
list_surplus(struct planner *p, const struct run *run, bool *wanted)
{
	const struct job *job = state_job(p->state, run->job);
	const struct change *offer = run_offer(p->state, run);
	bool asked = offer != NULL && offer->kind == CHANGE_SHRINK_OFFER;
	uint32_t surplus = run_surplus(p, run), seen = 0;

	if (surplus > 0 && resting(p, run, CHANGE_SHRINK_OFFER))
		surplus = 0;
	want_drained(p, run, surplus, wanted);
	EACH_SHARE_OF (share, p->state, run) {
		/* It is not seen, which leaves one fewer to spare among the others. */
		if (wanted[share_row(p->state, share)])
			continue;
		seen += share->leaving == 0 && !share_is_login(p->state, share);
		if (share->leaving != 0 || !run_going(run))
			releases_add(&p->releases, share, LEAVING, 0);
		else if (asked &&
			list_has(state_text(p->state, offer->nodes),
				node_name(p->state, share->node)))
			releases_add(&p->releases, share, ASKED_FOR, 0);
		else if (seen > run->node_count - surplus)
			releases_add(&p->releases, share,
				job->offers == OFFERS_ACCEPT ? MUST_GO : MAY_GO,
				descending((double)seen / MAX(job->min_nodes, 1)));
	}
}

/* Keeps the placement from other offers of this pass, and counts it against the job's limits. */
static void
set_aside(struct planner *p, const struct job *job, const struct placement *placement, bool new_run)
{
	for (uint32_t i = 0; i < placement->count; i++)
		view_take(p->spare, &placement->shares[i]);
	quota_charge(p, job, placement, 1, new_run);
}

/* Of the shares that were given back to find the placement, it needs those on its own nodes. */
static void
want_room(struct planner *p, const struct placement *placement, bool *wanted)
{
	struct releases *releases = &p->releases;
	bool *chosen = pool_alloc(&p->pool, state_node_count(p->state), sizeof *chosen);

	for (uint32_t i = 0; i < placement->count; i++) {
		chosen[placement->shares[i].node] = true;
		p->needed[placement->shares[i].node] |= NEEDED_SOON;
	}
	for (size_t i = 0; i < releases->given; i++) {
		const struct share **share = &releases->ordered[i].share;

		if (*share != NULL && chosen[(*share)->node]) {
			wanted[share_row(p->state, *share)] = true;
			*share = NULL;
		}
	}
}

/* Returns whether there would be room for one more of the candidate's tasks. */
static bool
make_room(struct planner *p, const struct candidate *candidate, bool *wanted)
{
	unsigned outlasted = reservations_outlasted(p, candidate);
	struct ask ask = candidate_ask(p, candidate);
	struct placement placement;
	bool found;

	if (!quota_allows(p, candidate, NULL))
		return false;
	nodes_fence(p, p->spare, outlasted, true);
	found = releases_search(p, candidate, &ask, false) && place(p->placer, &ask, &placement);
	if (found) {
		want_room(p, &placement, wanted);
		set_aside(p, candidate->job, &placement, candidate->run == NULL);
	}
	releases_give(&p->releases, 0);
	nodes_fence(p, p->spare, outlasted, false);
	return found;
}

static void
ask_back(struct planner *p, const struct run *run, bool *wanted)
{
	const struct change *growth = open_offer(p, run, CHANGE_GROW_OFFER);
	struct buf nodes = { 0 };

	reservations_mark_whole(p->state, run, wanted);
	EACH_SHARE_OF (share, p->state, run)
		if (share->leaving == 0 && wanted[share_row(p->state, share)])
			buf_join(&nodes, ',', node_name(p->state, share->node));
	if (nodes.length > 0 && growth != NULL)
		retract(p, growth, "the job is to give up nodes instead");
	if (nodes.length > 0 && (growth != NULL || run_offer(p->state, run) == NULL))
		offer_make(p, run, NULL, pool_strdup(&p->pool, nodes.data));
	if (nodes.length > 0)
		*PUSH(p->asked, p->asked_count) = run;
	buf_free(&nodes);
}

bool
offers_shrink(struct planner *p)
{
	bool *wanted, any = false;

	if (p->blocked_count == 0 && !p->drained)
		return false;
	wanted = pool_alloc(&p->pool, state_share_count(p->state) + 1, sizeof *wanted);
	view_copy(p->spare, p->free);
	releases_reset(&p->releases, p->spare);
	EACH_LIVE_RUN (run, p->state)
		if (!run_going(run) || takes_offers(p, run))
			list_surplus(p, run, wanted);
	for (size_t i = 0; i < p->blocked_count && p->releases.share_count > 0; i++)
		for (uint32_t left = p->blocked[i]->ready;
			left > 0 && make_room(p, p->blocked[i], wanted); left--)
			any = true;
	EACH_LIVE_RUN (run, p->state)
		if ((any || p->drained) && takes_offers(p, run))
			ask_back(p, run, wanted);
	return any;
}

/* Whether this pass already changes the run's size, or an earlier one is still doing so. */
static bool
resizing(const struct planner *p, const struct run *run)
{
	for (size_t i = 0; i < p->asked_count; i++)
		if (p->asked[i] == run)
			return true;
	EACH_SHARE_OF (share, p->state, run)
		if (share->leaving != 0)
			return true;
	return false;
}

/* An offer holds nothing, but the same nodes are not offered twice. */
static void
review_growth(struct planner *p, const struct run *run, const struct change *offer)
{
	const char *at = state_text(p->state, offer->shares);
	struct share share;

	while (share_next(&at, p->state, &share))
		if (p->needed[share.node] != 0) {
			retract(p, offer, "a waiting job needs the nodes");
			return;
		}
	for (at = state_text(p->state, offer->shares); share_next(&at, p->state, &share);)
		set_aside(p, state_job(p->state, run->job),
			&(struct placement){ &share, .count = 1 }, false);
}

static void
offer_growth(struct planner *p, const struct run *run, size_t runs_left)
{
	const struct job *job = state_job(p->state, run->job);
	uint64_t even_part = view_free_cores(p->spare) / runs_left * run->node_count / run->cores;
	struct ask ask = { .shape = shape_of_job(p->placer, job),
		.view = p->spare,
		.until = p->draining ? end_of(run->started, job->limit) : 0,
		.run = run,
		.least = 1,
		.most = MIN(job->max_nodes - run->node_count, MAX(even_part, 1)) };
	struct placement placement;

	if (!place(p->placer, &ask, &placement) ||
		(placement.count = quota_shares(p, job, run, &placement)) == 0)
		return;
	set_aside(p, job, &placement, false);
	offer_make(p, run, shares_text(p, &placement), NULL);
}

/* Those with the least room to grow go first, so that what they leave is shared by the others. */
void
offers_grow(struct planner *p)
{
	struct heap order = { 0 };

	view_copy(p->spare, p->free);
	nodes_fence(p, p->spare, ~0U, true);
	EACH_LIVE_RUN (run, p->state) {
		uint32_t most = state_job(p->state, run->job)->max_nodes;
		const struct change *offer;

		if (!takes_offers(p, run) || resizing(p, run))
			continue;
		if ((offer = open_offer(p, run, CHANGE_GROW_OFFER)) != NULL)
			review_growth(p, run, offer);
		else if ((offer = open_offer(p, run, CHANGE_SHRINK_OFFER)) && p->blocked_count == 0)
			retract(p, offer, "no job waits for the nodes any more");
		else if (run->node_count < most && run_offer(p->state, run) == NULL &&
			run_request(p->state, run) == NULL && !resting(p, run, CHANGE_GROW_OFFER))
			heap_push(&order,
				(struct ranked){
					most - run->node_count, 0, run_row(p->state, run) });
	}
	for (size_t left = order.count; left > 0 && view_free_cores(p->spare) > 0; left--)
		offer_growth(p, state_run(p->state, heap_pop(&order).index), left);
	free(order.items);
}
