/* What each user has had and has waiting, and the turns that others get beside a flood of jobs. */
#include "sched/planner.h"

#define FAIR_SHARE 4 /* what rank loses if its owner had all of the recent use */

/* A user floods the queue who asks for the whole cluster for this many times another's limit. */
#define FLOOD 4
/* Each turn that a wide job gives up costs it another long wait for room. */
#define WIDE_FLOOD 32
#define WIDE_FLOOD_AGE HOUR

void
account_wait(struct planner *p, const struct candidate *candidate, int64_t tasks)
{
	while (p->account_count <= candidate->user)
		PUSH(p->accounts, p->account_count)->pass = 0;
	p->accounts[candidate->user].waiting_tasks += tasks;
	p->accounts[candidate->user].waiting_work +=
		(uint64_t)tasks * candidate->cores * (asked_time(candidate) / MILLISECOND);
}

struct account *
standing_of(struct planner *p, uint32_t index)
{
	const struct user *user = state_user(p->state, index);
	struct account *account = &p->accounts[index];

	if (account->pass == p->pass)
		return account;
	account->pass = p->pass;
	account->cores = user->cores;
	account->rivals.count = 0;
	account->used = fading_value(user->usage.used, p->rules.half_life, p->now);
	account->handicap = 1 + FAIR_SHARE * account->used / (p->order.used + 1);
	return account;
}

/* Deals the candidates out to their owners. False if they are all the flooder's. */
static bool
any_rivals(struct planner *p, uint32_t flooder)
{
	struct order *order = &p->order;

	if (order->user_count > 0)
		return order->user_count > 1;
	order_sift(p, NULL, NULL);
	*PUSH(order->users, order->user_count) = flooder;
	for (size_t i = 0; i < order->candidates.count; i++) {
		uint32_t user = candidate_at(p, order->candidates.items[i])->user;
		struct heap *rivals = &standing_of(p, user)->rivals;

		if (rivals->count == 0 && user != flooder)
			*PUSH(order->users, order->user_count) = user;
		heap_push(rivals, order->candidates.items[i]);
	}
	return order->user_count > 1;
}

/* The longest job that another user may put before this one. */
static double
turn_length(const struct planner *p, const struct candidate *candidate, const struct account *own)
{
	bool wide = candidate->cores > MAX(p->rules.cores / 4, 1) &&
		p->now - candidate->since >= WIDE_FLOOD_AGE;

	return (double)own->waiting_work * MILLISECOND /
		((double)(wide ? WIDE_FLOOD : FLOOD) * p->rules.cores);
}

/* Brings the user's first that could take a turn to the top. False if there is none. */
static bool
has_rival(struct planner *p, struct heap *rivals, int32_t priority, double longest)
{
	for (; rivals->count > 0; heap_pop(rivals)) {
		const struct candidate *rival = candidate_at(p, *rivals->items);

		if (rival->served != p->pass && asked_time(rival) <= longest)
			return rival->priority >= priority;
	}
	return false;
}

/* Age alone would let one user's many jobs shut out all who came later, so they take turns. */
struct candidate *
next_rival(struct planner *p, const struct candidate *candidate)
{
	const struct ranked *first = NULL;
	const struct account *own;
	double longest;

	if (p->rules.easy || candidate->user != p->order.last_served ||
		candidate->cores > view_free_cores(p->free))
		return NULL;
	own = standing_of(p, candidate->user);
	longest = turn_length(p, candidate, own);
	if (own->waiting_tasks < FLOOD || longest < p->order.shortest ||
		!any_rivals(p, candidate->user) || !find_room(p, candidate, NULL))
		return NULL;
	for (size_t i = 0; i < p->order.user_count; i++) {
		struct account *other = standing_of(p, p->order.users[i]);

		if (other != own && other->used <= own->used && 2 * other->cores <= own->cores &&
			has_rival(p, &other->rivals, candidate->priority, longest) &&
			(first == NULL || ranks_before(*other->rivals.items, *first)))
			first = other->rivals.items;
	}
	return first != NULL ? candidate_at(p, *first) : NULL;
}
