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
	usec_t at = releases_round_up(p);
	struct placement placement;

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

/* Whether it would fit on the open nodes that nothing has reserved, were they empty. */
static bool
reservable(struct planner *p, const struct candidate *candidate)
{
	struct refusal ignored = { 0 }, *refusal = &ignored;
	struct ask ask;

	if (candidate->cores > view_free_cores(p->unreserved))
		return false;
	ask = candidate_ask(p, candidate);
	ask.view = p->unreserved;
	/* With a drain ahead, a job of the same shape and another length might yet fit. */
	if (candidate->run == NULL && !p->draining)
		refusal = refusal_of(p, shape_number(ask.shape));
	refusal->unreservable = refusal->unreservable || !place(p->placer, &ask, NULL);
	return !refusal->unreservable;
}

static void
reserve(struct planner *p, const struct candidate *candidate)
{
	unsigned earlier = (1U << p->reservation_count) - 1;
	struct view *view = p->reservations[p->reservation_count].view;
	struct ask ask = candidate_ask(p, candidate);

	p->searches++;
	view_copy(view, p->free);
	nodes_fence(p, view, earlier, true);
	releases_foresee(p, candidate, view);
	if (releases_search(p, candidate, &ask, true))
		reservation_make(p, candidate, &ask);
	nodes_fence(p, view, earlier, false);
}

void
reservations_catch_up(struct planner *p)
{
	while (p->considered < p->blocked_count) {
		const struct candidate *candidate = p->blocked[p->considered++];

		if (deserves_reservation(p, candidate) && reservable(p, candidate))
			reserve(p, candidate);
	}
	p->queues_owed = 0;
}

static uint64_t
queue_bit(uint32_t queue)
{
	return (uint64_t)1 << queue % 64;
}

bool
reservations_owed(struct planner *p, const struct candidate *candidate)
{
	struct queue_rules *queue = &p->rules.queues[candidate->job->queue];

	if (p->queues_owed == 0)
		return false;
	if (queue->neighbours == 0)
		for (uint32_t other = 0; other < p->rules.queue_count; other++)
			if (queues_overlap(p->placer, queue->name, p->rules.queues[other].name))
				queue->neighbours |= queue_bit(other);
	return queue->neighbours & p->queues_owed;
}

/* Jobs that no open node could take must not use up the tries. */
void
reservations_queue(struct planner *p, const struct candidate *candidate)
{
	if (p->blocked_count == BLOCKED_MAX || (p->blocked_count == 0 && !reservable(p, candidate)))
		return;
	p->blocked[p->blocked_count++] = candidate;
	p->queues_owed |= queue_bit(candidate->job->queue);
	/* With a drain ahead, only the search tells whether they could. */
	if (p->draining && p->reservation_count == 0) {
		reservations_catch_up(p);
		p->blocked_count = p->considered = p->reservation_count;
	}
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

bool
reservation_shuts_out(const struct planner *p, const struct candidate *candidate)
{
	const struct reservation *first = p->reservations;

	return p->reservation_count > 0 && candidate->cores > view_free_cores(first->view) &&
		!ends_in_time(p, candidate, first);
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
