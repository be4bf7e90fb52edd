/* Who goes first: by priority, then the overdue in order of arrival, then the rest by merit. */
#include "sched/planner.h"

/*
 * No fixed age suits both a workstation and a national centre. A job is overdue after a part
 * of the longest wait that the cluster has known, and not before a few usual run times.
 */
#define OVERDUE_PART 0.75
#define OVERDUE_RUNS 4
#define AGEING 16    /* what rank gains, beyond proportion, on the way to being overdue */
#define PACKING 8    /* what it gains for filling the whole cluster exactly */
#define FAIR_SHARE 4 /* what it loses if its owner had all of the recent use */

/* A user floods the queue who asks for the whole cluster for this many times another's limit. */
#define FLOOD 4
/* Each turn that a wide job gives up costs it another long wait for room. */
#define WIDE_FLOOD 32
#define WIDE_FLOOD_AGE HOUR

struct account *
account_of(struct planner *p, uint32_t index)
{
	const struct user *user = state_user(p->state, index);
	struct account *account;
	double all;

	if (index >= p->account_count) {
		uint32_t count = state_user_count(p->state);

		p->accounts = xreallocarray(p->accounts, count, sizeof *p->accounts);
		while (p->account_count < count)
			p->accounts[p->account_count++].pass = 0;
	}
	if ((account = &p->accounts[index])->pass == p->pass)
		return account;
	all = fading_value(p->state->root.history.used, p->rules.half_life, p->now);
	*account = (struct account){ .pass = p->pass, .cores = user->cores };
	account->used = fading_value(user->usage.used, p->rules.half_life, p->now);
	account->handicap = 1 + FAIR_SHARE * account->used / (all + 1);
	return account;
}

/* Size is left out where no time is given, so that a user's own such jobs keep their order. */
static struct forecast
forecast_of(struct planner *p, const struct candidate *candidate)
{
	const struct usage *usage = &state_user(p->state, candidate->user)->usage;
	uint32_t cores = candidate->limit ? candidate->cores : 1;
	uint64_t key = candidate->limit + ((uint64_t)candidate->user << 20 ^ cores) * 1000003;
	struct known_forecast *known = &p->forecasts[(key * 0x9e3779b97f4a7c15 >> 40) % FORECASTS];

	if (known->runs != usage->runs || known->limit != candidate->limit ||
		known->user != candidate->user || known->cores != cores)
		*known = (struct known_forecast){ usage->runs, candidate->limit, candidate->user,
			cores, forecast(usage, candidate->limit, cores) };
	return known->forecast;
}

static double
asked_time(const struct candidate *candidate)
{
	return candidate->limit ? candidate->limit : NOMINAL_LIMIT;
}

static usec_t
overdue_age(const struct planner *p)
{
	const struct history *history = &p->state->root.history;
	usec_t longest = fading_value(history->longest_wait, LONGEST_WAIT_HALF_LIFE, p->now);

	for (size_t i = 0; i < p->candidate_count; i++)
		longest = MAX(longest, p->now - p->candidates[i].since);
	return MIN(MAX((usec_t)(OVERDUE_PART * longest), OVERDUE_RUNS * history->usual_length),
		p->rules.max_age);
}

static struct ranked
rank(struct planner *p, uint32_t index, usec_t patience, uint64_t free_cores)
{
	struct candidate *candidate = &p->candidates[index];
	struct account *account = account_of(p, candidate->user);
	usec_t wait = p->now - candidate->since;
	double cores = candidate->cores, ripeness, score;

	account->waiting_tasks += candidate->ready;
	account->waiting_work += cores * candidate->ready * asked_time(candidate);
	if ((candidate->overdue = wait >= patience))
		return (struct ranked){ candidate->since,
			wait >= p->rules.max_age ? INT32_MIN : -2 * candidate->priority - 1,
			index };
	candidate->forecast = forecast_of(p, candidate);
	ripeness = (double)wait / patience;
	score = (wait + p->state->root.history.usual_length / 2.0 + 1) *
		(1 + AGEING * ripeness * ripeness) * candidate->forecast.merit / account->handicap;
	if (candidate->limit != 0 && candidate->cores <= free_cores)
		score *= 1 + PACKING * cores * cores / ((double)free_cores * p->rules.cores + 1);
	return (struct ranked){ descending(score), -2 * candidate->priority, index };
}

static struct ranked
rank_by_arrival(struct planner *p, uint32_t index)
{
	struct candidate *candidate = &p->candidates[index];

	candidate->overdue = true;
	return (struct ranked){ candidate->since, -candidate->priority, index };
}

void
order_candidates(struct planner *p)
{
	const struct state *state = p->state;
	usec_t patience = overdue_age(p);
	uint64_t free_cores = view_free_cores(p->free);
	uint32_t runs = state_run_count(state);

	for (size_t i = 0; i < p->candidate_count; i++)
		p->order[i] =
			p->rules.easy ? rank_by_arrival(p, i) : rank(p, i, patience, free_cores);
	heap_make(p->order, p->unserved = p->candidate_count);
	p->last_served = runs ? state_job(state, state_run(state, runs)->job)->user : UINT32_MAX;
	p->ranked = true;
}

void
order_served(struct planner *p, const struct booking *booking)
{
	const struct candidate *candidate = booking->candidate;
	struct account *account = account_of(p, p->last_served = candidate->user);

	account->cores += booking->placement.cores;
	account->waiting_tasks--;
	account->waiting_work -= candidate->cores * asked_time(candidate);
}

static void
find_rivals(struct planner *p, uint32_t flooder)
{
	/* The flooder is listed too, so that an empty list means "not looked for". */
	*PUSH(p->rivals, p->rival_count) = flooder;
	for (size_t i = 0; i < p->unserved; i++) {
		uint32_t user = p->candidates[p->order[i].index].user;
		struct account *account = account_of(p, user);

		if (!account->has_best && user != flooder)
			*PUSH(p->rivals, p->rival_count) = user;
		if (!account->has_best || ranks_before(p->order[i], account->best))
			account->best = p->order[i];
		account->has_best = true;
	}
}

/* The longest job that another user may put before this one; 0 for none. */
static double
turn_length(const struct planner *p, const struct candidate *candidate, double waiting_work)
{
	bool wide = candidate->cores > MAX(p->rules.cores / 4, 1) &&
		p->now - candidate->since >= WIDE_FLOOD_AGE;

	return waiting_work / ((double)(wide ? WIDE_FLOOD : FLOOD) * p->rules.cores);
}

/* Age alone would let one user's many jobs shut out all who came later, so they take turns. */
struct candidate *
order_rival(struct planner *p, const struct candidate *candidate)
{
	struct account own, *chosen = NULL;
	double longest;

	if (p->rules.easy || candidate->user != p->last_served)
		return NULL;
	own = *account_of(p, candidate->user);
	if (own.waiting_tasks < FLOOD)
		return NULL;
	longest = turn_length(p, candidate, own.waiting_work);
	if (p->rival_count == 0)
		find_rivals(p, candidate->user);
	for (size_t i = 0; i < p->rival_count; i++) {
		struct account *other = account_of(p, p->rivals[i]);
		const struct candidate *rival = &p->candidates[other->best.index];

		if (other->has_best && !rival->served && rival->user != candidate->user &&
			rival->priority >= candidate->priority && asked_time(rival) <= longest &&
			other->used <= own.used && 2 * other->cores <= own.cores &&
			(chosen == NULL || ranks_before(other->best, chosen->best)))
			chosen = other;
	}
	return chosen != NULL ? &p->candidates[chosen->best.index] : NULL;
}
