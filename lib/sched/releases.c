/* How much of what is held must come free, in its order, before a waiting job fits. */
#include "sched/planner.h"

#define FIRST_EPOCH HOUR

void
releases_reset(struct releases *r, struct view *view)
{
	r->count = r->given = r->share_count = r->heap.count = r->unread = 0;
	r->view = view;
}

void
releases_add(struct releases *r, const struct share *share, int level, int64_t key)
{
	RESERVE(r->shares, r->share_capacity, r->share_count + 1);
	heap_push(&r->heap, (struct ranked){ key, level, r->share_count });
	r->shares[r->share_count++] = share;
}

/*
 * Of jobs without a limit, the youngest are likeliest to end soon. But a reservation that
 * followed each newcomer would never be met, and one that never moved might wait on a job that
 * never ends. So it counts on those that were youngest at a moment that moves ever more rarely.
 */
static usec_t
epoch_start(const struct planner *p, const struct candidate *candidate)
{
	usec_t span = 0;

	for (usec_t next = FIRST_EPOCH; candidate->since + next <= p->now; next *= 2)
		span = next;
	return candidate->since + span;
}

/* For a share whose place in the order is not its place in the timetable. */
static void
foresee(struct planner *p, const struct share *share, struct ranked due)
{
	struct releases *r = &p->releases;

	if (due.level == ON_DEMAND)
		releases_add(r, share, AT_LIMIT, MIN(due.key, p->now + p->rules.offer_timeout));
	else if (due.level == AT_LIMIT)
		releases_add(r, share, AT_LIMIT, due.key);
	else if (due.key < r->epoch)
		releases_add(r, share, UNLIMITED, -due.key);
	else
		releases_add(r, share, UNLIMITED + 1, due.key);
}

void
releases_foresee(struct planner *p, const struct candidate *candidate, struct view *view)
{
	struct ask ask = candidate_ask(p, candidate);
	struct releases *r = &p->releases;

	timetable_refresh(p);
	releases_reset(r, view);
	r->unread = p->timetable.count;
	r->suitable = place_suitable(p->placer, &ask, &p->pool);
	r->epoch = epoch_start(p, candidate);
	for (const struct booking *b = p->bookings; b < p->bookings + p->booking_count; b++)
		for (const struct share *share = b->placement.shares;
			share < b->placement.shares + b->placement.count; share++)
			if (r->suitable[share->node])
				foresee(p, share, due_of(p->now, b->candidate->limit));
}

/* Puts the sooner of the timetable's next and the heap's first in order. False if there is none. */
static bool
order_next(struct planner *p)
{
	struct releases *r = &p->releases;
	struct ranked first;

	for (; r->unread > 0; r->unread--) {
		const struct holding *next = &p->timetable.holdings[p->timetable.count - r->unread];
		const struct share *share = state_share(p->state, next->due.index);

		if (!r->suitable[next->node])
			continue;
		if (next->due.level != AT_LIMIT) {
			foresee(p, share, next->due);
			continue;
		}
		if (r->heap.count > 0 && r->heap.items->level == AT_LIMIT &&
			r->heap.items->key < next->due.key)
			break;
		r->ordered[r->count++] = (struct release){ share, next->due.key };
		r->unread--;
		return true;
	}
	if (r->heap.count == 0)
		return false;
	first = heap_pop(&r->heap);
	r->ordered[r->count++] = (struct release){ r->shares[first.index],
		first.level == AT_LIMIT ? first.key : FOREVER };
	return true;
}

/* Whether there are so many. They are put in order only as far as they are needed. */
static bool
releases_reach(struct planner *p, size_t count)
{
	RESERVE(p->releases.ordered, p->releases.capacity, count);
	while (p->releases.count < count)
		if (!order_next(p))
			return false;
	return true;
}

void
releases_give(struct releases *r, size_t count)
{
	const struct share *share;

	while (r->given < count)
		if ((share = r->ordered[r->given++].share) != NULL)
			view_give(r->view, share);
	while (r->given > count)
		if ((share = r->ordered[--r->given].share) != NULL)
			view_take(r->view, share);
}

static usec_t
releases_time(const struct planner *p)
{
	const struct releases *r = &p->releases;

	return r->given > 0 ? MAX(r->ordered[r->given - 1].at, p->now) : p->now;
}

usec_t
releases_round_up(struct planner *p)
{
	struct releases *r = &p->releases;
	usec_t at = releases_time(p);

	while (at < FOREVER && releases_reach(p, r->given + 1) && r->ordered[r->given].at <= at)
		releases_give(r, r->given + 1);
	return at;
}

static bool
fits_after(struct planner *p, const struct candidate *candidate, struct ask *ask, bool timed,
	size_t count)
{
	releases_give(&p->releases, count);
	if (timed && p->draining)
		ask->until = end_of(releases_time(p), candidate->limit);
	return place(p->placer, ask, NULL);
}

bool
releases_search(struct planner *p, const struct candidate *candidate, struct ask *ask, bool timed)
{
	struct releases *r = &p->releases;
	size_t least, enough;

	ask->view = r->view;
	while (view_free_cores(r->view) < candidate->cores && releases_reach(p, r->given + 1))
		releases_give(r, r->given + 1);
	least = enough = r->given;
	for (size_t stride = 1; !fits_after(p, candidate, ask, timed, enough); stride *= 2) {
		if (!releases_reach(p, enough + stride) && enough == r->count)
			return false;
		least = enough + 1;
		enough = MIN(enough + stride, r->count);
	}
	if (least == enough)
		return true;
	while (least < enough) {
		size_t middle = (least + enough) / 2;

		if (fits_after(p, candidate, ask, timed, middle))
			enough = middle;
		else
			least = middle + 1;
	}
	return fits_after(p, candidate, ask, timed, enough);
}
