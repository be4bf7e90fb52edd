/* The order in which what is held will come free, and how much of it a waiting job needs. */
#include "sched/planner.h"

/* Levels of release. Only the first has a time for its key. */
enum { AT_LIMIT, UNLIMITED_EARLIER, UNLIMITED_LATER };

#define SLICES 64
#define FIRST_EPOCH HOUR

void
releases_reset(struct releases *releases, struct view *view)
{
	releases->count = releases->unsorted = releases->given = 0;
	releases->view = view;
}

void
releases_add(struct releases *releases, const struct share *share, int level, int64_t key)
{
	RESERVE(releases->shares, releases->share_capacity, releases->count + 1);
	RESERVE(releases->order, releases->order_capacity, releases->count + 1);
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

usec_t
releases_time(struct planner *p, size_t count)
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
		ask->until = end_of(releases_time(p, count), candidate->limit);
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

/* The end of an exclusive share frees more than its own cores. */
static struct holding
holding_of(const struct share *share, usec_t started, usec_t limit)
{
	return (struct holding){ .node = share->node,
		.cores = share->exclusive ? UINT32_MAX : share->cores,
		.started = started,
		.ends = end_of(started, limit) };
}

/* What a job must give up when asked is counted on; what it may decline is not. */
static void
holdings_read(struct planner *p, const struct run *run)
{
	const struct job *job = state_job(p->state, run->job);
	uint32_t surplus = job->offers == OFFERS_ACCEPT ? run_surplus(p, run) : 0, seen = 0;

	EACH_SHARE_OF (share, p->state, run) {
		struct holding *holding = &p->holdings[share_row(p->state, share) - 1];

		*holding = holding_of(share, run->started, job->limit);
		holding->read = p->state->root.records;
		holding->job = run->job;
		if (share->leaving != 0 || !run_going(run))
			holding->ends = 0;
		else
			holding->yields = ++seen > run->node_count - surplus;
	}
}

static void
holdings_refresh(struct planner *p)
{
	while (p->holding_count < state_share_count(p->state))
		PUSH(p->holdings, p->holding_count)->job = 0;
	for (size_t i = 0; i < p->holding_count; i++) {
		struct holding *holding = &p->holdings[i];
		row_t run;

		if (holding->job != 0 && *bundle_edited(p->state, holding->job) <= holding->read)
			continue;
		holding->job = 0;
		if ((run = state_share(p->state, i + 1)->run) != 0)
			holdings_read(p, state_run(p->state, run));
	}
}

/* A listing of releases for one candidate. */
struct outlook {
	const bool *suitable; /* for each node */
	usec_t epoch, span;   /* from now to the last end that is known */
	uint32_t *cores;      /* that each could free */
};

static void
foresee(struct planner *p, struct outlook *outlook, const struct share *share,
	const struct holding *holding)
{
	usec_t ends = holding->yields ? MIN(holding->ends, p->now + p->rules.offer_timeout)
				      : holding->ends;

	if (!outlook->suitable[holding->node])
		return;
	outlook->cores[p->releases.count] = holding->cores;
	if (ends < FOREVER) {
		releases_add(&p->releases, share, AT_LIMIT, MAX(ends, p->now));
		outlook->span = MAX(outlook->span, ends - p->now);
	} else if (holding->started < outlook->epoch) {
		releases_add(&p->releases, share, UNLIMITED_EARLIER, -holding->started);
	} else {
		releases_add(&p->releases, share, UNLIMITED_LATER, holding->started);
	}
}

/* Spares the sorting of those that must all be gone before there could be cores enough. */
static void
skip_ahead(struct planner *p, const struct outlook *outlook, uint32_t needed)
{
	struct releases *r = &p->releases;
	uint64_t cores[SLICES] = { 0 }, sum = view_free_cores(r->view);
	int shift = 64 - __builtin_clzll(outlook->span / SLICES | 1);
	usec_t certain = p->now;
	size_t kept = 0;

	if (sum >= needed)
		return;
	for (size_t i = 0; i < r->count; i++)
		if (r->order[i].level == AT_LIMIT)
			cores[(r->order[i].key - p->now) >> shift] += outlook->cores[i];
	for (int slice = 0; slice < SLICES && (sum += cores[slice]) < needed; slice++)
		certain += (usec_t)1 << shift;
	for (size_t i = 0; i < r->count; i++)
		if (r->order[i].level == AT_LIMIT && r->order[i].key < certain)
			view_give(r->view, r->shares[i]);
		else
			r->order[kept++] = r->order[i];
	r->count = r->unsorted = kept;
}

void
releases_foresee(struct planner *p, const struct candidate *candidate, struct view *view)
{
	struct ask ask = candidate_ask(p, candidate);
	struct outlook outlook = { place_suitable(p->placer, &ask, &p->pool),
		.epoch = epoch_start(p, candidate) };
	size_t most = state_share_count(p->state);

	holdings_refresh(p);
	for (size_t i = 0; i < p->booking_count; i++)
		most += p->bookings[i].placement.count;
	outlook.cores = xreallocarray(NULL, most, sizeof *outlook.cores);
	releases_reset(&p->releases, view);
	for (size_t i = 0; i < p->holding_count; i++)
		if (p->holdings[i].job != 0)
			foresee(p, &outlook, state_share(p->state, i + 1), &p->holdings[i]);
	for (const struct booking *b = p->bookings; b < p->bookings + p->booking_count; b++)
		for (const struct share *share = b->placement.shares;
			share < b->placement.shares + b->placement.count; share++) {
			struct holding holding = holding_of(share, p->now, b->candidate->limit);

			foresee(p, &outlook, share, &holding);
		}
	skip_ahead(p, &outlook, candidate->cores);
	free(outlook.cores);
}
