/* Serves the candidates in order: each starts if it fits beside the reservations, or waits. */
#include <string.h>

#include "sched/planner.h"

struct refusal *
refusal_of(struct planner *p, const struct shape *shape)
{
	uint32_t number = shape_number(shape);

	while (p->refusal_count <= number)
		PUSH(p->refusals, p->refusal_count)->pass = 0;
	if (p->refusals[number].pass != p->pass)
		p->refusals[number] = (struct refusal){ .pass = p->pass, .until = INT64_MAX };
	return &p->refusals[number];
}

struct ask
candidate_ask(struct planner *p, const struct candidate *candidate)
{
	struct ask ask = { .shape = shape_of_job(p->placer, candidate->job),
		.view = p->free,
		.until = p->draining ? end_of(p->now, candidate->limit) : 0,
		.run = candidate->run };

	if (candidate->run != NULL)
		ask.least = run_request(p->state, candidate->run)->count;
	else if (shape_request(ask.shape)->max_nodes != 0)
		ask.most = candidate->job->min_nodes;
	return ask;
}

/* Takes the booking's shares out of every view that it runs into, or puts them back. */
static void
occupy(struct planner *p, const struct booking *booking, int sign)
{
	const struct candidate *candidate = booking->candidate;
	void (*change)(struct view *, const struct share *) = sign > 0 ? view_take : view_give;

	for (uint32_t i = 0; i < booking->placement.count; i++) {
		const struct share *share = &booking->placement.shares[i];

		change(p->free, share);
		for (size_t r = 0; r < p->reservation_count; r++)
			if (booking->outlasted >> r & 1)
				change(p->reservations[r].view, share);
		if (p->beside_current >> booking->outlasted & 1)
			change(p->beside[booking->outlasted], share);
	}
	p->beside_current &= 1U << booking->outlasted;
	quota_charge(p, candidate->job, &booking->placement, sign, candidate->run == NULL);
}

static struct placement
placement_keep(struct planner *p, struct placement placement)
{
	size_t size = sizeof *placement.shares;

	placement.shares = memcpy(pool_alloc(&p->pool, placement.count, size), placement.shares,
		placement.count * size);
	placement.pset = placement.pset != NULL ? pool_strdup(&p->pool, placement.pset) : NULL;
	return placement;
}

/* What is free only dwindles in a pass, so a shape that was refused once is not asked again. */
static bool
find_room(struct planner *p, struct booking *booking)
{
	const struct candidate *candidate = booking->candidate;
	struct refusal *refusal;
	struct ask ask;

	if (candidate->cores > view_free_cores(p->free))
		return false;
	booking->outlasted = reservations_outlasted(p, candidate);
	ask = candidate_ask(p, candidate);
	refusal =
		candidate->run == NULL ? refusal_of(p, ask.shape) : &(struct refusal){ .until = 0 };
	if (candidate->run == NULL && ask.until >= refusal->until &&
		(refusal->outlasted & ~booking->outlasted) == 0)
		return false;
	ask.view = reservations_view(p, booking->outlasted);
	if (place(p->placer, &ask, &booking->placement))
		return true;
	refusal->outlasted = booking->outlasted;
	refusal->until = ask.until;
	return false;
}

static void
block(struct planner *p, const struct candidate *candidate)
{
	if (p->blocked_count == BLOCKED_MAX)
		return;
	/* Jobs that no open node could take must not use up the tries. */
	reserve(p, candidate);
	if (p->reservation_count > 0)
		p->blocked[p->blocked_count++] = candidate;
}

static bool
start(struct planner *p, struct candidate *candidate, uint32_t position)
{
	struct booking booking = {
		.candidate = candidate, .job = candidate->job, .position = position
	};

	if (!quota_allows(p, candidate, NULL))
		return false;
	if (!find_room(p, &booking)) {
		block(p, candidate);
		return false;
	}
	if (quota_shares(p, candidate->job, candidate->run, &booking.placement) <
		booking.placement.count)
		return false;
	booking.placement = placement_keep(p, booking.placement);
	occupy(p, &booking, 1);
	*PUSH(p->bookings, p->booking_count) = booking;
	account_of(p, candidate->user)->cores += booking.placement.cores;
	p->last_served = candidate->user;
	return true;
}

static void
start_next(struct planner *p, struct candidate *candidate)
{
	uint32_t position = task_next_waiting(p->state, candidate->job, candidate->position);
	/* A twin is out of turn if the start of an earlier one was void. */
	bool done = position == candidate->job->tasks || start(p, candidate, position);

	if ((candidate->served = !done || --candidate->ready == 0))
		return;
	if (candidate->job->tasks > 1)
		candidate->position = position + 1;
	else
		candidate->job++;
}

static void
serve(struct planner *p, struct candidate *candidate)
{
	while (!candidate->served) {
		struct candidate *rival = NULL;

		if (candidate->cores <= view_free_cores(p->free))
			rival = order_rival(p, candidate);
		if (rival != NULL)
			start_next(p, rival);
		start_next(p, candidate);
	}
}

/* Whether counting cores alone leaves the candidate a chance. */
static bool
may_fit(const struct planner *p, const struct candidate *candidate, uint64_t free_cores)
{
	if (candidate->served || candidate->cores > free_cores)
		return false;
	return p->reservation_count == 0 ||
		candidate->cores <= view_free_cores(p->reservations[0].view) ||
		(reservations_outlasted(p, candidate) & 1) == 0;
}

static bool
any_may_fit(const struct planner *p)
{
	uint64_t free_cores = view_free_cores(p->free);

	for (size_t i = 0; free_cores > 0 && i < p->candidate_count; i++)
		if (may_fit(p, &p->candidates[i], free_cores))
			return true;
	return false;
}

static void
drop_hopeless(struct planner *p)
{
	uint64_t free_cores = view_free_cores(p->free);
	size_t kept = 0;

	for (size_t i = 0; i < p->unserved; i++)
		if (may_fit(p, &p->candidates[p->order[i].index], free_cores))
			p->order[kept++] = p->order[i];
	heap_make(p->order, p->unserved = kept);
}

/* Whether a candidate that cannot start now has nothing more to gain from this pass. */
static bool
only_starts_left(const struct planner *p)
{
	return p->blocked_count == BLOCKED_MAX ||
		(!p->elastic && p->reservation_count > 0 &&
			(p->rules.easy || view_free_cores(p->unreserved) == 0));
}

void
dispatch(struct planner *p, bool thorough)
{
	bool dropped = false;

	if (thorough ? p->candidate_count == 0 : !any_may_fit(p))
		return;
	if (!p->ranked) {
		order_candidates(p);
		view_idle(p->unreserved);
		nodes_fence(p, p->unreserved, OUT_OF_USE, true);
	}
	while (p->unserved > 0) {
		const struct candidate *first = &p->candidates[p->order[0].index];
		bool reserved = p->reservation_count > 0;

		if (view_free_cores(p->free) == 0 && (dropped || !thorough))
			return;
		/* The first reservation is the dearest part of a pass, and often of no consequence.
		 */
		if (!thorough && !reserved && first->cores > view_free_cores(p->free)) {
			if (!any_may_fit(p))
				return;
			thorough = true;
		}
		serve(p, &p->candidates[heap_pop(p->order, &p->unserved).index]);
		if (!dropped && (dropped = only_starts_left(p)))
			drop_hopeless(p);
	}
}

static void
widen(struct planner *p, struct booking *booking)
{
	const struct candidate *candidate = booking->candidate;
	struct ask ask = candidate_ask(p, candidate);
	struct placement wider;

	booking->outlasted = reservations_outlasted(p, candidate);
	occupy(p, booking, -1);
	ask.view = reservations_view(p, booking->outlasted);
	for (ask.most = candidate->job->max_nodes;
		ask.most > booking->placement.count && place(p->placer, &ask, &wider);)
		if ((ask.most = quota_shares(p, candidate->job, NULL, &wider)) == wider.count) {
			booking->placement = placement_keep(p, wider);
			break;
		}
	occupy(p, booking, 1);
}

static bool
moldable(struct planner *p, const struct candidate *candidate)
{
	return candidate->run == NULL && candidate->job->max_nodes > candidate->job->min_nodes &&
		shape_request(shape_of_job(p->placer, candidate->job))->max_nodes != 0;
}

void
dispatch_widen(struct planner *p)
{
	for (size_t i = 0; i < p->booking_count && view_free_cores(p->free) > 0; i++)
		if (moldable(p, p->bookings[i].candidate)) {
			/* What is free may be being gathered for a job that is still to be
			 * reserved. */
			dispatch(p, true);
			widen(p, &p->bookings[i]);
		}
}
