/* Who goes first: by priority, then the overdue in order of arrival, then the rest by merit. */
#include "sched/planner.h"

/*
 * No fixed age suits both a workstation and a national centre. A job is overdue after a part
 * of the longest wait that the cluster has known, and not before a few usual run times.
 */
#define OVERDUE_PART 0.75
#define OVERDUE_RUNS 4
#define AGEING 16 /* what rank gains, beyond proportion, on the way to being overdue */
#define PACKING 8 /* what it gains for filling the whole cluster exactly */

/* Size is left out where no time is given, so that a user's own such jobs keep their order. */
static void
forecast_renew(struct planner *p, struct candidate *candidate)
{
	uint64_t runs = p->accounts[candidate->user].runs;

	if (candidate->forecast_runs != runs + 1)
		candidate->forecast = forecast(&p->forecasts, p->state, candidate->user,
			candidate->limit, candidate->limit ? candidate->cores : 1);
	candidate->forecast_runs = runs + 1;
}

static usec_t
overdue_age(const struct planner *p)
{
	const struct history *history = &p->state->root.history;
	usec_t longest = fading_value(history->longest_wait, LONGEST_WAIT_HALF_LIFE, p->now);

	for (size_t i = 0; i < p->backlog.count; i++)
		longest = MAX(longest, p->now - p->backlog.bundles[i].since);
	return MIN(MAX((usec_t)(OVERDUE_PART * longest), OVERDUE_RUNS * history->usual_length),
		p->rules.max_age);
}

static bool
overdue(const struct planner *p, usec_t since)
{
	return p->rules.easy || p->now - since >= p->order.patience;
}

/* All that a rank depends on. More of any but since or handicap never makes it worse. */
struct grounds {
	usec_t since;
	int32_t priority;
	double merit, handicap; /* unless it is overdue */
	double filled;          /* how many of the free cores it would be known to use */
};

static inline struct ranked
rank(const struct planner *p, struct grounds grounds, uint32_t index)
{
	usec_t wait = p->now - grounds.since;
	double ripeness, score;

	if (overdue(p, grounds.since))
		return (struct ranked){ grounds.since,
			wait >= p->rules.max_age && !p->rules.easy ? INT32_MIN
								   : -2 * grounds.priority - 1,
			index };
	ripeness = (double)wait / p->order.patience;
	score = (wait + p->state->root.history.usual_length / 2.0 + 1) *
		(1 + AGEING * ripeness * ripeness) * grounds.merit / grounds.handicap;
	score *= 1 +
		PACKING * grounds.filled * grounds.filled /
			((double)p->order.free_cores * p->rules.cores + 1);
	return (struct ranked){ descending(score), -2 * grounds.priority, index };
}

static struct ranked
candidate_rank(struct planner *p, const struct candidate *candidate, uint32_t index)
{
	struct grounds grounds = { .since = candidate->since, .priority = candidate->priority };

	if (!candidate->overdue) {
		grounds.merit = candidate->forecast.merit;
		grounds.handicap = standing_of(p, candidate->user)->handicap;
		if (candidate->limit != 0 && candidate->cores <= p->order.free_cores)
			grounds.filled = candidate->cores;
	}
	return rank(p, grounds, index);
}

static uint64_t
owner_bit(uint32_t user)
{
	return (uint64_t)1 << user % 64;
}

static void
bundle_rate(struct planner *p, struct bundle *bundle)
{
	bundle->owner = bundle->candidates->user;
	bundle->merit = bundle->cores = 0;
	for (uint32_t i = 0; i < bundle->count; i++) {
		struct candidate *candidate = &bundle->candidates[i];

		forecast_renew(p, candidate);
		bundle->merit = MAX(bundle->merit, candidate->forecast.merit);
		bundle->cores = MAX(bundle->cores, candidate->cores);
		bundle->owners |= owner_bit(candidate->user);
		if (candidate->user != bundle->owner)
			bundle->owner = NOBODY;
	}
}

/* No candidate of the bundle ranks before this. */
static struct ranked
bundle_rank(struct planner *p, struct bundle *bundle, uint32_t index)
{
	struct grounds grounds = { .since = bundle->since, .priority = bundle->priority };

	if (!overdue(p, bundle->since)) {
		if (bundle->owners == 0)
			bundle_rate(p, bundle);
		grounds.merit = bundle->merit;
		grounds.handicap =
			bundle->owner == NOBODY ? 1 : standing_of(p, bundle->owner)->handicap;
		grounds.filled = MIN(bundle->cores, p->order.free_cores);
	}
	return rank(p, grounds, index);
}

/* The users whose forecasts have changed since the last time, as in a bundle's owners. */
static uint64_t
owners_learnt_from(struct planner *p)
{
	uint64_t owners = 0;

	for (uint32_t user = 0; user < p->account_count; user++) {
		const uint64_t *runs = &state_user(p->state, user)->usage.runs;
		struct account *account = &p->accounts[user];

		if (account->waiting_tasks > 0 && account->runs != *runs) {
			owners |= owner_bit(user);
			account->runs = *runs;
		}
	}
	return owners;
}

void
order_begin(struct planner *p)
{
	const struct state *state = p->state;
	struct order *order = &p->order;
	uint64_t changed = p->rules.easy ? 0 : owners_learnt_from(p);
	uint32_t runs = state_run_count(state);

	order->candidates.count = order->bundles.count = order->user_count = 0;
	order->used = fading_value(state->root.history.used, p->rules.half_life, p->now);
	order->shortest = FOREVER;
	order->patience = overdue_age(p);
	order->free_cores = view_free_cores(p->free);
	order->last_served = runs ? state_job(state, state_run(state, runs)->job)->user : NOBODY;
	for (size_t i = 0; i < p->backlog.count; i++) {
		struct bundle *bundle = &p->backlog.bundles[i];

		order->shortest = MIN(order->shortest, bundle->shortest);
		if (bundle->owners & changed)
			bundle->owners = 0;
		if (bundle->count > 0)
			heap_push(&order->bundles, bundle_rank(p, bundle, i * BUNDLE_JOBS));
	}
}

/* Ranks the bundle's candidates; or with tests, those that pass. */
static void
bundle_open(struct planner *p, struct ranked ranked, bundle_test *glance, candidate_test *test)
{
	struct bundle *bundle = &p->backlog.bundles[ranked.index / BUNDLE_JOBS];
	uint64_t left =
		glance != NULL ? glance(p, bundle) : UINT64_MAX >> (BUNDLE_JOBS - bundle->count);

	for (; left != 0; left &= left - 1) {
		int i = __builtin_ctzll(left);
		struct candidate *candidate = &bundle->candidates[i];

		if (!(candidate->overdue = overdue(p, candidate->since)))
			forecast_renew(p, candidate);
		if (test == NULL || test(p, candidate))
			heap_push(&p->order.candidates,
				candidate_rank(p, candidate, ranked.index + i));
	}
}

struct candidate *
order_first(struct planner *p)
{
	struct heap *bundles = &p->order.bundles, *candidates = &p->order.candidates;

	while (bundles->count > 0 &&
		(candidates->count == 0 || ranks_before(*bundles->items, *candidates->items)))
		bundle_open(p, heap_pop(bundles), NULL, NULL);
	return candidates->count > 0 ? candidate_at(p, *candidates->items) : NULL;
}

void
order_sift(struct planner *p, bundle_test *glance, candidate_test *test)
{
	struct heap *bundles = &p->order.bundles, *candidates = &p->order.candidates;
	size_t count = candidates->count;

	/* The heap is built again in place, behind the one that is being read. */
	for (size_t i = candidates->count = 0; i < count; i++)
		if (test == NULL || test(p, candidate_at(p, candidates->items[i])))
			heap_push(candidates, candidates->items[i]);
	while (bundles->count > 0)
		bundle_open(p, bundles->items[--bundles->count], glance, test);
}
