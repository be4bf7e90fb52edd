/* Serves the candidates in order: each starts if it fits beside the reservations, or waits. */
#include <string.h>

#include "sched/planner.h"

/* After so many refusals in a row, it is quicker to sift the rest than to take them in order. */
#define FRUITLESS 128

struct refusal *
refusal_of(struct planner *p, const struct shape *shape)
{
	uint32_t number = shape_number(shape);

	while (p->refusal_count <= number)
		PUSH(p->refusals, p->refusal_count)->pass = 0;
	if (p->refusals[number].pass != p->pass)
		p->refusals[number] = (struct refusal){ .pass = p->pass };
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
		/* Where it only borrows a reserved node, what is left beside that must be worked
		 * out anew. */
		for (unsigned set = 1; p->beside_current >> set != 0; set++)
			if (set & p->needed[share->node] & ~booking->outlasted)
				p->beside_current &= ~(1U << set);
			else if (p->beside_current >> set & 1)
				change(p->beside[set], share);
	}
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
find_room(struct planner *p, const struct candidate *candidate, struct placement *placement)
{
	struct refusal own = { 0 }, *refusal = &own;
	unsigned outlasted;
	struct ask ask;

	if (candidate->cores > view_free_cores(p->free))
		return false;
	outlasted = reservations_outlasted(p, candidate);
	ask = candidate_ask(p, candidate);
	if (candidate->run == NULL)
		refusal = refusal_of(p, ask.shape);
	if (refusal->beside >> outlasted & 1 && ask.until >= refusal->until)
		return false;
	ask.view = reservations_view(p, outlasted);
	if (place(p->placer, &ask, placement))
		return true;
	if (ask.until != refusal->until)
		refusal->beside = 0;
	refusal->until = ask.until;
	for (unsigned more = outlasted; more < COUNT(p->beside); more = (more + 1) | outlasted)
		refusal->beside |= 1U << more;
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
book(struct planner *p, const struct candidate *candidate, struct booking *booking)
{
	if (!quota_allows(p, candidate, NULL))
		return false;
	if (!find_room(p, candidate, &booking->placement)) {
		block(p, candidate);
		return false;
	}
	return quota_allows_placed(p, candidate, &booking->placement, NULL);
}

static void
start_next(struct planner *p, struct candidate *candidate)
{
	const struct job *job = candidate->job;
	struct booking booking = { .candidate = candidate, .job = job };

	/* A twin may have started before this one, whose own start was void. */
	if (candidate->run != NULL || job->waiting > 0) {
		if ((candidate->served = !book(p, candidate, &booking)))
			return;
		booking.position = task_next_waiting(p->state, job, candidate->position);
		booking.outlasted = reservations_outlasted(p, candidate);
		booking.placement = placement_keep(p, booking.placement);
		occupy(p, &booking, 1);
		order_served(p, &booking);
		*PUSH(p->bookings, p->booking_count) = booking;
	}
	if ((candidate->served = --candidate->ready == 0))
		return;
	if (job->tasks > 1)
		candidate->position = booking.position + 1;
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
drop_hopeless(struct planner *p, bool by_placing)
{
	uint64_t free_cores = view_free_cores(p->free);
	size_t kept = 0;

	for (size_t i = 0; i < p->unserved; i++) {
		const struct candidate *candidate = &p->candidates[p->order[i].index];

		if (may_fit(p, candidate, free_cores) &&
			(!by_placing || find_room(p, candidate, NULL)))
			p->order[kept++] = p->order[i];
	}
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
	size_t fruitless = 0;
	bool dropped = false;

	if (thorough ? p->candidate_count == 0 : !any_may_fit(p))
		return;
	if (!p->ranked) {
		order_candidates(p);
		view_idle(p->unreserved);
		nodes_fence(p, p->unreserved, OUT_OF_USE, true);
	}
	while (p->unserved > 0 && (view_free_cores(p->free) > 0 || (thorough && !dropped))) {
		const struct candidate *first = &p->candidates[p->order[0].index];
		size_t booked = p->booking_count;

		/* A reservation is dear, and of no consequence if nothing else could start. */
		if (!thorough && first->cores > view_free_cores(p->free) &&
			!(thorough = any_may_fit(p)))
			return;
		serve(p, &p->candidates[heap_pop(p->order, &p->unserved).index]);
		fruitless = p->booking_count == booked ? fruitless + 1 : 0;
		if (!dropped && (dropped = only_starts_left(p))) {
			drop_hopeless(p, false);
		} else if (dropped && fruitless > FRUITLESS + p->unserved / FRUITLESS) {
			drop_hopeless(p, true);
			fruitless = 0;
		}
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
			/* What is free may be needed for a reservation. */
			dispatch(p, true);
			widen(p, &p->bookings[i]);
		}
}
