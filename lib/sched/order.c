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
forecast_anew(struct planner *p, struct candidate *candidate)
{
	const struct usage *usage = &state_user(p->state, candidate->user)->usage;
	uint32_t cores = candidate->limit ? candidate->cores : 1;
	uint64_t key = candidate->limit + ((uint64_t)candidate->user << 20 ^ cores) * 1000003;
	struct known_forecast *known = &p->forecasts[(key * 0x9e3779b97f4a7c15 >> 40) % FORECASTS];

	if (known->runs != usage->runs || known->limit != candidate->limit ||
		known->user != candidate->user || known->cores != cores)
		*known = (struct known_forecast){ usage->runs, candidate->limit, candidate->user,
			cores, forecast(usage, candidate->limit, cores) };
	candidate->forecast = known->forecast;
	candidate->forecast_runs = usage->runs + 1;
}

static float
merit_of(struct planner *p, struct candidate *candidate)
{
	if (candidate->forecast_runs != p->accounts[candidate->user].runs + 1)
		forecast_anew(p, candidate);
	return candidate->forecast.merit;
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
struct claim {
	usec_t since;
	int32_t priority;
	double merit, handicap; /* unless it is overdue */
	double filled;          /* how many of the free cores it would be known to use */
};

static inline struct ranked
rank(const struct planner *p, struct claim claim, uint32_t index)
{
	usec_t wait = p->now - claim.since;
	double ripeness, score;

	if (overdue(p, claim.since))
		return (struct ranked){ claim.since,
			wait >= p->rules.max_age && !p->rules.easy ? INT32_MIN
								   : -2 * claim.priority - 1,
			index };
	ripeness = (double)wait / p->order.patience;
	score = (wait + p->state->root.history.usual_length / 2.0 + 1) *
		(1 + AGEING * ripeness * ripeness) * claim.merit / claim.handicap;
	score *= 1 +
		PACKING * claim.filled * claim.filled /
			((double)p->order.free_cores * p->rules.cores + 1);
	return (struct ranked){ descending(score), -2 * claim.priority, index };
}

static void
assess(struct planner *p, struct candidate *candidate)
{
	if (!(candidate->overdue = overdue(p, candidate->since)))
		merit_of(p, candidate);
}

static struct ranked
candidate_rank(struct planner *p, const struct candidate *candidate, uint32_t index)
{
	struct claim claim = { .since = candidate->since, .priority = candidate->priority };

	if (!candidate->overdue) {
		claim.merit = candidate->forecast.merit;
		claim.handicap = standing_of(p, candidate->user)->handicap;
		if (candidate->limit != 0 && candidate->cores <= p->order.free_cores)
			claim.filled = candidate->cores;
	}
	return rank(p, claim, index);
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
		float merit = merit_of(p, candidate);

		bundle->merit = MAX(bundle->merit, merit);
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
	struct claim claim = { .since = bundle->since, .priority = bundle->priority };

	if (!overdue(p, bundle->since)) {
		if (bundle->owners == 0)
			bundle_rate(p, bundle);
		claim.merit = bundle->merit;
		claim.handicap =
			bundle->owner == NOBODY ? 1 : standing_of(p, bundle->owner)->handicap;
		claim.filled = MIN(bundle->cores, p->order.free_cores);
	}
	return rank(p, claim, index);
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

	order->count = order->bundle_count = order->user_count = 0;
	order->used = fading_value(state->root.history.used, p->rules.half_life, p->now);
	order->shortest = FOREVER;
	order->patience = overdue_age(p);
	order->free_cores = view_free_cores(p->free);
	order->last_served = runs ? state_job(state, state_run(state, runs)->job)->user : NOBODY;
	RESERVE(order->bundles, order->bundle_capacity, p->backlog.count);
	for (size_t i = 0; i < p->backlog.count; i++) {
		struct bundle *bundle = &p->backlog.bundles[i];

		order->shortest = MIN(order->shortest, bundle->shortest);
		if (bundle->owners & changed)
			bundle->owners = 0;
		if (bundle->count > 0)
			order->bundles[order->bundle_count++] =
				bundle_rank(p, bundle, i * BUNDLE_JOBS);
	}
	heap_make(order->bundles, order->bundle_count);
}

/* Ranks the bundle's candidates; or with tests, those that pass. */
static void
bundle_open(struct planner *p, struct ranked ranked, bundle_test *glance, candidate_test *test)
{
	struct bundle *bundle = &p->backlog.bundles[ranked.index / BUNDLE_JOBS];
	uint64_t left =
		glance != NULL ? glance(p, bundle) : UINT64_MAX >> (BUNDLE_JOBS - bundle->count);
	struct order *order = &p->order;

	RESERVE(order->candidates, order->capacity, order->count + bundle->count);
	for (; left != 0; left &= left - 1) {
		int i = __builtin_ctzll(left);

		assess(p, &bundle->candidates[i]);
		if (test == NULL || test(p, &bundle->candidates[i]))
			heap_push(order->candidates, &order->count,
				candidate_rank(p, &bundle->candidates[i], ranked.index + i));
	}
}

struct candidate *
order_first(struct planner *p)
{
	struct order *order = &p->order;

	while (order->bundle_count > 0 &&
		(order->count == 0 || ranks_before(order->bundles[0], order->candidates[0])))
		bundle_open(p, heap_pop(order->bundles, &order->bundle_count), NULL, NULL);
	return order->count > 0 ? candidate_at(p, order->candidates[0]) : NULL;
}

void
order_pop(struct planner *p)
{
	heap_pop(p->order.candidates, &p->order.count);
}

void
order_sift(struct planner *p, bundle_test *glance, candidate_test *test)
{
	struct order *order = &p->order;
	size_t kept = 0;

	for (size_t i = 0; i < order->count; i++)
		if (test == NULL || test(p, candidate_at(p, order->candidates[i])))
			order->candidates[kept++] = order->candidates[i];
	heap_make(order->candidates, order->count = kept);
	while (order->bundle_count > 0)
		bundle_open(p, order->bundles[--order->bundle_count], glance, test);
}
