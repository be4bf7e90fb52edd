/* Serves the candidates in order: each starts if it fits beside the reservations, or waits. */
#include <string.h>

#include "sched/planner.h"

/* After so many refusals in a row, it is quicker to sift the rest than to take them in order. */
#define FRUITLESS 128

struct refusal *
refusal_of(struct planner *p, const struct shape *shape)
{
	uint32_t number = shape_number(shape);

	while (p->refusal_count <= number) {
		p->crowded_out =
			array_extend(p->crowded_out, p->refusal_count, sizeof *p->crowded_out);
		PUSH(p->refusals, p->refusal_count)->pass = 0;
	}
	if (p->refusals[number].pass != p->pass)
		p->refusals[number] = (struct refusal){ .pass = p->pass };
	return &p->refusals[number];
}

static struct shape *
candidate_shape(struct planner *p, const struct candidate *candidate)
{
	return candidate->shape != NULL ? candidate->shape
					: shape_of_job(p->placer, candidate->job);
}

struct ask
candidate_ask(struct planner *p, const struct candidate *candidate)
{
	struct ask ask = { .shape = candidate_shape(p, candidate),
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

/* Whether it would start if there were no reservations, limits or drains ahead. */
static bool
fits_now(struct planner *p, const struct candidate *candidate)
{
	struct refusal *refusal;
	struct ask ask;

	if (candidate->cores > view_free_cores(p->free) || candidate->run != NULL)
		return candidate->cores <= view_free_cores(p->free);
	ask = candidate_ask(p, candidate);
	ask.until = 0;
	refusal = refusal_of(p, ask.shape);
	if (refusal->tried <= p->booking_count && !refusal->crowded_out) {
		refusal->crowded_out = !place(p->placer, &ask, NULL);
		refusal->tried = p->booking_count + 1;
	}
	return !refusal->crowded_out;
}

/* A reservation is dear, so none is worked out until a job could take room that it might need. */
static bool
has_chance(struct planner *p, const struct candidate *candidate)
{
	if (candidate->cores > view_free_cores(p->free))
		return false;
	if (!reservations_owed(p, candidate))
		return true;
	if (!fits_now(p, candidate))
		return false;
	reservations_catch_up(p);
	return true;
}

/* What is free only dwindles in a pass, so a shape that was refused once is not asked again. */
static bool
find_room(struct planner *p, const struct candidate *candidate, struct placement *placement)
{
	struct refusal own = { 0 }, *refusal = &own;
	unsigned outlasted;
	struct ask ask;

	if (!has_chance(p, candidate))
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
	struct booking booking = { .candidate = candidate, .job = candidate->job };

	if (!book(p, candidate, &booking)) {
		candidate->served = p->pass;
		return;
	}
	booking.position = task_next_waiting(p->state, booking.job, candidate->position);
	booking.outlasted = reservations_outlasted(p, candidate);
	booking.placement = placement_keep(p, booking.placement);
	occupy(p, &booking, 1);
	order_served(p, &booking);
	candidate_advance(p, candidate, booking.position);
	RESERVE(p->bookings, p->booking_capacity, p->booking_count + 1);
	p->bookings[p->booking_count++] = booking;
}

static void
serve(struct planner *p, struct candidate *candidate)
{
	while (candidate->served != p->pass) {
		struct candidate *rival = NULL;

		if (candidate->cores <= view_free_cores(p->free))
			rival = order_rival(p, candidate);
		if (rival != NULL)
			start_next(p, rival);
		start_next(p, candidate);
	}
}

/* With many waiting, this is most of a pass, so it seldom looks at the candidates themselves. */
static uint64_t
those_fitting_now(struct planner *p, struct bundle *bundle)
{
	uint64_t fitting = 0;

	if (bundle->number == OF_GROWTH)
		return UINT64_MAX >> (BUNDLE_JOBS - bundle->count);
	if (bundle->shapes == NULL) {
		bundle->shapes = xreallocarray(NULL, bundle->count, sizeof *bundle->shapes);
		for (uint32_t i = 0; i < bundle->count; i++) {
			struct candidate *candidate = &bundle->candidates[i];

			candidate->shape = candidate_shape(p, candidate);
			bundle->shapes[i] = shape_number(candidate->shape);
			refusal_of(p, candidate->shape);
		}
	}
	for (uint32_t i = 0; i < bundle->count; i++) {
		uint64_t *crowded_out = &p->crowded_out[bundle->shapes[i]];

		if (*crowded_out == p->pass)
			continue;
		if (fits_now(p, &bundle->candidates[i]))
			fitting |= (uint64_t)1 << i;
		else
			*crowded_out = p->pass;
	}
	return fitting;
}

/* The newest are likeliest to, as the rest have been tried before. */
static bool
any_fits_now(struct planner *p)
{
	for (size_t i = p->backlog.count; i-- > 0 && view_free_cores(p->free) > 0;)
		if (those_fitting_now(p, &p->backlog.bundles[i]) != 0)
			return true;
	return false;
}

/* Likewise, if counting cores leaves it a chance beside the first reservation. */
static bool
may_fit(struct planner *p, struct candidate *candidate)
{
	if (candidate->served == p->pass || !fits_now(p, candidate) || !has_chance(p, candidate))
		return false;
	return p->reservation_count == 0 ||
		candidate->cores <= view_free_cores(p->reservations[0].view) ||
		(reservations_outlasted(p, candidate) & 1) == 0;
}

static bool
fits(struct planner *p, struct candidate *candidate)
{
	return may_fit(p, candidate) && find_room(p, candidate, NULL);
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
	struct candidate *first;
	size_t fruitless = 0;
	bool sifted = false;

	if (p->stage == GLANCED || (!thorough && !any_fits_now(p)))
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

		if (reservations_owed(p, first) && fits_now(p, first))
			reservations_catch_up(p);
		if (!sifted && (sifted = only_starts_left(p))) {
			order_narrow(p, those_fitting_now);
			order_sift(p, may_fit);
		} else if (sifted && fruitless > FRUITLESS + p->order.count / FRUITLESS) {
			order_sift(p, fits);
			fruitless = 0;
		} else {
			order_pop(p);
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
		shape_request(candidate_shape(p, candidate))->max_nodes != 0;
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
