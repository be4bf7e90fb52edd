/* When and where a waiting job will fit, and what may run beside it until then. */
#include "sched/planner.h"

/* Levels of release. Only the first has a time for its key. */
enum { AT_LIMIT, UNLIMITED_EARLIER, UNLIMITED_LATER };

#define SEARCHES_MAX 16 /* in a pass; one can fail when nodes will be drained */
#define SLICES 64
#define FIRST_EPOCH HOUR
/* Where nobody knows when room will come, a short job may risk this part of the wait so far. */
#define RISKED_PART 4

void
releases_reset(struct releases *releases, struct view *view)
{
	releases->count = releases->unsorted = releases->given = 0;
	releases->view = view;
}

void
releases_add(struct releases *releases, const struct share *share, int level, int64_t key)
{
	if (releases->count == releases->capacity) {
		size_t room = releases->capacity = 2 * releases->capacity + 64;

		releases->shares = xreallocarray(releases->shares, room, sizeof *releases->shares);
		releases->order = xreallocarray(releases->order, room, sizeof *releases->order);
	}
	releases->shares[releases->count] = share;
	releases->order[releases->count] = (struct ranked){ key, level, releases->count };
	releases->unsorted = ++releases->count;
}

/* They are sorted as far as they are needed, from the end of the heap backwards. */
struct ranked
releases_nth(struct releases *releases, size_t n)
{
	if (releases->unsorted == releases->count)
		heap_make(releases->order, releases->count);
	while (releases->count - releases->unsorted <= n)
		heap_pop(releases->order, &releases->unsorted);
	return releases->order[releases->count - 1 - n];
}

void
releases_give(struct releases *r, size_t count)
{
	const struct share *share;

	while (r->given < count)
		if ((share = r->shares[releases_nth(r, r->given++).index]) != NULL)
			view_give(r->view, share);
	while (r->given > count)
		if ((share = r->shares[releases_nth(r, --r->given).index]) != NULL)
			view_take(r->view, share);
}

/* When so many have come free, or FOREVER if that is unknown. */
static usec_t
released_at(struct planner *p, size_t count)
{
	struct ranked last;

	if (count == 0)
		return p->now;
	last = releases_nth(&p->releases, count - 1);
	return last.level == AT_LIMIT ? last.key : FOREVER;
}

static bool
fits_after(struct planner *p, const struct candidate *candidate, struct ask *ask, bool timed,
	size_t count)
{
	releases_give(&p->releases, count);
	if (timed && p->draining)
		ask->until = end_of(released_at(p, count), candidate->limit);
	return place(p->placer, ask, NULL);
}

bool
releases_search(struct planner *p, const struct candidate *candidate, struct ask *ask, bool timed)
{
	struct releases *releases = &p->releases;
	size_t least, enough;

	ask->view = releases->view;
	while (view_free_cores(releases->view) < candidate->cores &&
		releases->given < releases->count)
		releases_give(releases, releases->given + 1);
	least = enough = releases->given;
	for (size_t stride = 1; !fits_after(p, candidate, ask, timed, enough); stride *= 2) {
		if (enough == releases->count)
			return false;
		least = enough + 1;
		enough = MIN(enough + stride, releases->count);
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

static void
release_at_end(
	struct planner *p, const struct share *share, usec_t started, usec_t limit, usec_t epoch)
{
	if (limit != 0)
		releases_add(&p->releases, share, AT_LIMIT, MAX(started + limit, p->now));
	else if (started < epoch)
		releases_add(&p->releases, share, UNLIMITED_EARLIER, -started);
	else
		releases_add(&p->releases, share, UNLIMITED_LATER, started);
}

/* What a job must give up when asked is counted on; what it may decline is not. */
static void
release_run(struct planner *p, const struct run *run, usec_t epoch)
{
	const struct job *job = state_job(p->state, run->job);
	uint32_t surplus = job->offers == OFFERS_ACCEPT ? run_surplus(p, run) : 0, seen = 0;
	usec_t yields = MIN(p->now + p->rules.offer_timeout, end_of(run->started, job->limit));

	EACH_SHARE_OF (share, p->state, run)
		if (share->leaving != 0 || !run_going(run))
			releases_add(&p->releases, share, AT_LIMIT, p->now);
		else if (++seen > run->node_count - surplus)
			releases_add(&p->releases, share, AT_LIMIT, MAX(yields, p->now));
		else
			release_at_end(p, share, run->started, job->limit, epoch);
}

static void
list_releases(struct planner *p, const struct candidate *candidate, struct view *view)
{
	usec_t epoch = epoch_start(p, candidate);

	view_copy(view, p->free);
	releases_reset(&p->releases, view);
	EACH_LIVE_RUN (run, p->state)
		if (run != candidate->run)
			release_run(p, run, epoch);
	for (const struct booking *b = p->bookings; b < p->bookings + p->booking_count; b++)
		for (uint32_t i = 0; i < b->placement.count; i++)
			release_at_end(
				p, &b->placement.shares[i], p->now, b->candidate->limit, epoch);
}

/* Spares the sorting of those that must all be gone before there could be cores enough. */
static void
skip_ahead(struct planner *p, const struct candidate *candidate)
{
	struct releases *r = &p->releases;
	uint64_t cores[SLICES] = { 0 }, sum = view_free_cores(r->view);
	usec_t span = 1, certain = p->now;
	size_t kept = 0;
	int shift;

	for (size_t i = 0; i < r->count; i++)
		if (r->order[i].level == AT_LIMIT)
			span = MAX(span, r->order[i].key - p->now);
	shift = 64 - __builtin_clzll(span / SLICES | 1);
	/* The end of an exclusive share frees more than its own cores. */
	for (size_t i = 0; i < r->count; i++)
		if (r->order[i].level == AT_LIMIT)
			cores[(r->order[i].key - p->now) >> shift] +=
				r->shares[i]->exclusive ? candidate->cores : r->shares[i]->cores;
	for (int slice = 0; slice < SLICES && (sum += cores[slice]) < candidate->cores; slice++)
		certain += (usec_t)1 << shift;
	for (size_t i = 0; i < r->count; i++)
		if (r->order[i].level == AT_LIMIT && r->order[i].key < certain)
			view_give(r->view, r->shares[i]);
		else
			r->order[kept++] = r->order[i];
	r->count = r->unsorted = kept;
}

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
	usec_t at = released_at(p, releases->given);
	struct placement placement;

	while (at < FOREVER && releases->given < releases->count &&
		released_at(p, releases->given + 1) == at)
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
	list_releases(p, candidate, view);
	nodes_fence(p, view, earlier, true);
	skip_ahead(p, candidate);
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
