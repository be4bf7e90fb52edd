/* Serves the candidates in order: each starts if it fits beside the reservations, or waits. */
#include <string.h>

#include "sched/planner.h"

/* After so many refusals in a row, it is quicker to sift the rest than to take them in order. */
#define FRUITLESS 128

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
		/* Where it only borrows a reserved node, what is left must be worked out anew. */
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

static bool
book(struct planner *p, const struct candidate *candidate, struct booking *booking)
{
	if ((p->logins.lacking && candidate->run == NULL) || !quota_allows(p, candidate, NULL))
		return false;
	if (!find_room(p, candidate, &booking->placement)) {
		reservations_queue(p, candidate);
		return false;
	}
	return quota_allows_placed(p, candidate, &booking->placement, NULL);
}

static void
start_next(struct planner *p, struct candidate *candidate)
{
	struct booking booking = { .candidate = candidate, .job = candidate->job };

	if (!book(p, candidate, &booking)) {
		candidate->served = p->pass;
		return;
	}
	booking.position = task_next_waiting(p->state, booking.job, candidate->position);
	booking.outlasted = reservations_outlasted(p, candidate);
	booking.placement = placement_keep(p, booking.placement);
	occupy(p, &booking, 1);
	p->order.last_served = candidate->user;
	standing_of(p, candidate->user)->cores += booking.placement.cores;
	candidate_advance(p, candidate, booking.position);
	RESERVE(p->bookings, p->booking_capacity, p->booking_count + 1);
	p->bookings[p->booking_count++] = booking;
}

/* A rival that cannot start leaves the turn to the next. */
static void
serve(struct planner *p, struct candidate *candidate)
{
	while (candidate->served != p->pass)
		start_next(p, next_rival(p, candidate) ?: candidate);
}

/* Whether a candidate that cannot start now has nothing more to gain from this pass. */
static bool
only_starts_left(const struct planner *p)
{
	return p->blocked_count == BLOCKED_MAX ||
		(!p->elastic && p->blocked_count > 0 &&
			(p->rules.easy || view_free_cores(p->unreserved) == 0));
}

void
dispatch(struct planner *p, bool thorough)
{
	const struct candidate *fitting = NULL;
	struct candidate *first;
	size_t fruitless = 0;
	bool sifted = false;

	if (p->stage == GLANCED || (!thorough && (fitting = newest_fitting(p)) == NULL))
		return;
	if (p->stage == GATHERED) {
		order_begin(p);
		view_idle(p->unreserved);
		nodes_fence(p, p->unreserved, OUT_OF_USE, true);
		p->stage = RANKED;
	}
	while ((view_free_cores(p->free) > 0 || (thorough && !sifted)) &&
		(first = order_first(p)) != NULL) {
		size_t booked = p->booking_count;

		/* What will be needed for that one is best known now, as it may end the search. */
		if (fitting != NULL && fitting->served != p->pass)
			reservations_heed(p, fitting);
		reservations_heed(p, first);
		if (!sifted && (sifted = only_starts_left(p))) {
			order_sift(p, those_hopeful, may_have_room);
		} else if (sifted &&
			fruitless > FRUITLESS + p->order.candidates.count / FRUITLESS) {
			order_sift(p, those_hopeful, has_room);
			fruitless = 0;
		} else {
			heap_pop(&p->order.candidates);
			serve(p, first);
			fruitless = p->booking_count == booked ? fruitless + 1 : 0;
		}
	}
	if (thorough)
		reservations_catch_up(p);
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
		candidate_ask(p, candidate).most != 0;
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
