/* When and where a waiting job will fit, and what may run beside it until then. */
#include "sched/planner.h"

#define SEARCHES_MAX 16 /* in a pass; one can fail when nodes will be drained */
/* Where nobody knows when room will come, a short job may risk this part of the wait so far. */
#define RISKED_PART 4

void
nodes_fence(const struct planner *p, struct view *view, unsigned bits, bool closed)
{
	struct share lock = { .exclusive = true };

	for (; bits != 0 && lock.node < state_node_count(p->state); lock.node++)
		if (p->needed[lock.node] & bits)
			(closed ? view_take : view_give)(view, &lock);
}

/* Further reservations are for jobs that the first does nothing for. They get other nodes. */
static bool
deserves_reservation(const struct planner *p, const struct candidate *candidate)
{
	if (p->searches == SEARCHES_MAX)
		return false;
	if (p->reservation_count == 0)
		return true;
	if (p->rules.easy || p->reservation_count == RESERVATIONS_MAX)
		return false;
	for (size_t i = 0; i < p->reservation_count && !candidate->overdue; i++)
		if (p->reservations[i].candidate->job->queue == candidate->job->queue)
			return false;
	return true;
}

static void
reservation_make(struct planner *p, const struct candidate *candidate, const struct ask *ask)
{
	struct reservation *reservation = &p->reservations[p->reservation_count];
	struct releases *releases = &p->releases;
	usec_t at = releases_time(p, releases->given);
	struct placement placement;

	while (at < FOREVER && releases->given < releases->count &&
		releases_time(p, releases->given + 1) == at)
		releases_give(releases, releases->given + 1);
	if (!place(p->placer, ask, &placement))
		return;
	for (uint32_t i = 0; i < placement.count; i++) {
		view_take(reservation->view, &placement.shares[i]);
		view_close(p->unreserved, placement.shares[i].node);
		p->needed[placement.shares[i].node] |= 1 << p->reservation_count;
	}
	reservation->candidate = candidate;
	reservation->foreseen = at < FOREVER;
	reservation->at = at < FOREVER ? at : p->now + (p->now - candidate->since) / RISKED_PART;
	p->reservation_count++;
}

void
reserve(struct planner *p, const struct candidate *candidate)
{
	struct refusal ignored = { 0 }, *refusal = &ignored;
	unsigned earlier = (1U << p->reservation_count) - 1;
	struct view *view;
	struct ask ask;

	if (!deserves_reservation(p, candidate) ||
		candidate->cores > view_free_cores(p->unreserved))
		return;
	ask = candidate_ask(p, candidate);
	ask.view = p->unreserved;
	/* With a drain ahead, a job of the same shape and another length might yet fit. */
	if (candidate->run == NULL && !p->draining)
		refusal = refusal_of(p, ask.shape);
	if (refusal->unreservable || (refusal->unreservable = !place(p->placer, &ask, NULL)))
		return;
	view = p->reservations[p->reservation_count].view;
	p->searches++;
	view_copy(view, p->free);
	nodes_fence(p, view, earlier, true);
	releases_foresee(p, candidate, view);
	if (releases_search(p, candidate, &ask, true))
		reservation_make(p, candidate, &ask);
	nodes_fence(p, view, earlier, false);
}

/*
 * Limits are loose, so a job may pass one that is not overdue if it is expected to end about in
 * time. It may overrun by more, the less it costs beside the job that it keeps waiting.
 */
static bool
ends_in_time(const struct planner *p, const struct candidate *candidate,
	const struct reservation *reservation)
{
	const struct candidate *reserved = reservation->candidate;
	float gap = reservation->at - p->now, overrun;

	if (candidate->limit == 0)
		return false;
	if (p->now + candidate->limit <= reservation->at)
		return true;
	if (reserved->overdue || candidate->overdue || candidate->run != NULL ||
		!reservation->foreseen || candidate->priority < reserved->priority || gap == 0)
		return false;
	overrun = candidate->forecast.length / gap - 1;
	return overrun * overrun * overrun * reserved->forecast.merit <= candidate->forecast.merit;
}

unsigned
reservations_outlasted(const struct planner *p, const struct candidate *candidate)
{
	unsigned outlasted = 0;

	for (size_t i = 0; i < p->reservation_count && p->reservations[i].candidate != candidate;
		i++)
		outlasted |= (unsigned)!ends_in_time(p, candidate, &p->reservations[i]) << i;
	return outlasted;
}

const struct view *
reservations_view(struct planner *p, unsigned outlasted)
{
	struct view **view = &p->beside[outlasted];

	if (outlasted == 0)
		return p->free;
	if (p->beside_current >> outlasted & 1)
		return *view;
	if (*view == NULL)
		*view = view_new(p->placer);
	view_copy(*view, p->free);
	for (uint32_t node = 0; node < state_node_count(p->state); node++)
		for (size_t i = 0; (p->needed[node] & outlasted) >> i != 0; i++)
			if ((p->needed[node] & outlasted) >> i & 1)
				view_limit(*view, p->reservations[i].view, node);
	p->beside_current |= 1U << outlasted;
	return *view;
}
